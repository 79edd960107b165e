// A desktop client: it starts every server of a config at once, stores a name in each, and prints their tools.

import fs from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

async function toolsOf([name, server]) {
  const client = new Client({ name: "test", version: "1" });
  try {
    await client.connect(new StdioClientTransport(server));
    const entities = [{ name, entityType: "server", observations: [] }];
    await client.callTool({ name: "create_entities", arguments: { entities } });
    return (await client.listTools()).tools.map((tool) => tool.name);
  } catch (error) {
    return String(error.code);
  } finally {
    await client.close();
  }
}

const { mcpServers } = JSON.parse(fs.readFileSync(process.argv[2], "utf8"));
console.log(JSON.stringify(await Promise.all(Object.entries(mcpServers).map(toolsOf))));
