// Mercurius, with its Redis emitter and its compiler on.

import Fastify from "fastify";
import mercurius from "mercurius";
import redisEmitter from "mqemitter-redis";
import { callerOf, resolvers, typeDefs } from "./deliveries.js";

const app = Fastify();
app.register(mercurius, {
  schema: typeDefs,
  resolvers: resolvers({
    publish: (topic, payload, { pubsub }) => pubsub.publish({ topic, payload }),
    subscribe: (topic, { pubsub }) => pubsub.subscribe(topic),
  }),
  jit: 1,
  context: (request) => ({ caller: callerOf(request.headers.authorization) }),
  subscription: {
    emitter: redisEmitter({ connectionString: process.env.REDIS_URL }),
    onConnect: ({ payload }) => ({ caller: callerOf(payload.authorization) }),
  },
});
console.log(`listening on ${await app.listen({ host: "127.0.0.1", port: 0 })}`);
