// What both servers share: Waybill's tracking API, its tokens, and who may watch what.
//
// They do the least that the benchmark can check. Unlike Waybill, they keep no last position, and
// never look again at a token or at the right to watch once a subscription has begun.

import { createVerifier } from "fast-jwt";
import { Redis } from "ioredis";

export const typeDefs = /* GraphQL */ `
  type Location {
    lat: Float!
    lng: Float!
    time: String!
    speedKmh: Float
    heading: Float
  }
  input FixInput {
    lat: Float!
    lng: Float!
    speedKmh: Float
    heading: Float
  }
  type Query {
    unused: Boolean
  }
  type Mutation {
    startDelivery(orderId: ID!, customer: ID!, shipper: ID!): Boolean!
    reportLocation(input: FixInput!): Boolean!
  }
  type Subscription {
    shipperLocation(orderId: ID!): Location!
  }
`;

const redis = new Redis(process.env.REDIS_URL);
const verify = createVerifier({ key: process.env.WAYBILL_JWT_SECRET, algorithms: ["HS256"] });

export const callerOf = (authorization) => verify(authorization.slice("Bearer ".length));

export function resolvers({ publish, subscribe }) {
  return {
    Mutation: {
      async startDelivery(_, { orderId, customer, shipper }, { caller }) {
        permit(caller.role === "admin");
        await redis.hset(`delivery:${orderId}`, { customer, shipper });
        return true;
      },
      async reportLocation(_, { input }, context) {
        permit(context.caller.role === "shipper");
        await publish(`moves:${context.caller.sub}`, { ...input, time: new Date().toISOString() }, context);
        return true;
      },
    },
    Subscription: {
      shipperLocation: {
        async subscribe(_, { orderId }, context) {
          const { customer, shipper } = await redis.hgetall(`delivery:${orderId}`);
          permit(context.caller.sub === customer);
          return subscribe(`moves:${shipper}`, context);
        },
        resolve: (location) => location,
      },
    },
  };
}

function permit(isAllowed) {
  if (!isAllowed) throw new Error("forbidden");
}
