// Follows one order as a customer's app would, and prints a line for each thing that it sees.
// usage: node follow.js WEBSOCKET_URL ORDER_ID, with the token in TOKEN
import { createClient } from "graphql-ws";
import WebSocket from "ws";

const [url, id] = process.argv.slice(2);
const client = createClient({
  url,
  webSocketImpl: WebSocket,
  connectionParams: { authorization: `Bearer ${process.env.TOKEN}` },
  retryAttempts: 0,
});

async function follow(field, selection) {
  const query = `subscription($id: ID!) { ${field}(orderId: $id) { ${selection} } }`;
  for await (const { data, errors } of client.iterate({ query, variables: { id } })) {
    if (errors) throw new Error(JSON.stringify(errors));
    console.log(field, JSON.stringify(data[field]));
  }
}

await Promise.all([follow("shipperLocation", "lat lng"), follow("orderStatus", "status")]);
await client.dispose();
