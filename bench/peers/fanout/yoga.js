// GraphQL Yoga, with its Redis event target and its compiler on, behind graphql-ws.

import { createServer } from "node:http";
import { useGraphQlJit } from "@envelop/graphql-jit";
import { createRedisEventTarget } from "@graphql-yoga/redis-event-target";
import { useServer } from "graphql-ws/use/ws";
import { createPubSub, createSchema, createYoga } from "graphql-yoga";
import { Redis } from "ioredis";
import { WebSocketServer } from "ws";
import { callerOf, resolvers, typeDefs } from "./deliveries.js";

const connect = () => new Redis(process.env.REDIS_URL);
const pubSub = createPubSub({
  eventTarget: createRedisEventTarget({ publishClient: connect(), subscribeClient: connect() }),
});

const yoga = createYoga({
  schema: createSchema({
    typeDefs,
    resolvers: resolvers({
      publish: (topic, location) => pubSub.publish(topic, location),
      subscribe: (topic) => pubSub.subscribe(topic),
    }),
  }),
  context: ({ caller, request }) => ({ caller: caller ?? callerOf(request.headers.get("authorization")) }),
  plugins: [useGraphQlJit()],
});

const server = createServer(yoga);
useServer(
  {
    onConnect({ connectionParams, extra }) {
      extra.caller = callerOf(connectionParams.authorization);
    },
    // Plugins replace `execute` and `subscribe`, so each operation carries its own.
    execute: (args) => args.rootValue.execute(args),
    subscribe: (args) => args.rootValue.subscribe(args),
    async onSubscribe({ extra }, _id, params) {
      const enveloped = yoga.getEnveloped({ caller: extra.caller, params });
      const { schema, execute, subscribe } = enveloped;
      const document = enveloped.parse(params.query);
      const errors = enveloped.validate(schema, document);
      if (errors.length > 0) return errors;
      return {
        schema,
        document,
        operationName: params.operationName,
        variableValues: params.variables,
        contextValue: await enveloped.contextFactory(),
        rootValue: { execute, subscribe },
      };
    },
  },
  new WebSocketServer({ server, path: yoga.graphqlEndpoint }),
);
server.listen(0, "127.0.0.1", () => console.log(`listening on http://127.0.0.1:${server.address().port}`));
