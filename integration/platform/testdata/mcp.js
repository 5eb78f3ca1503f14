// Connects the official MCP client to a URL, or to the command that the arguments give, with the token in
// SQLGATE_TOKEN. It prints the tools, and then makes a call for each line of input. The line "null" cancels the latest.
const readline = require("node:readline");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

const print = (value) => console.log(JSON.stringify(value));

async function main([target, ...args]) {
  const token = process.env.SQLGATE_TOKEN;
  const transport = target.startsWith("http")
    ? new StreamableHTTPClientTransport(new URL(target), { requestInit: { headers: { Authorization: `Bearer ${token}` } } })
    : new StdioClientTransport({ command: target, args, env: { SQLGATE_TOKEN: token } });
  const client = new Client({ name: "test", version: "1" });
  // Anything but the protocol on the command's output ends up here, as do a wrong token and the answer to a cancelled call.
  client.onerror = (error) => {
    if (!error.message.includes("unknown message ID") && error.name !== "AbortError" && error.code !== 401) console.error(error);
  };
  await client.connect(transport);
  print({ instructions: client.getInstructions(), ...(await client.listTools()) });
  let latest;
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const call = JSON.parse(line);
    if (call === null) {
      latest.abort();
      continue;
    }
    latest = new AbortController();
    client.callTool(call, undefined, { signal: latest.signal }).then(print, (error) => print({ rejected: error.message }));
  }
  await client.close();
}

main(process.argv.slice(2)).catch((error) => {
  console.error(error);
  process.exit(1);
});
