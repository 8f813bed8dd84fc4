// Uses all that the server offers through one official client: node check.mjs CLIENT MCP_JSON
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import { Client as Client2 } from "@modelcontextprotocol/client";
import { StdioClientTransport as Transport2 } from "@modelcontextprotocol/client/stdio";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as Transport1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";

type Era = "legacy" | "modern";
type Arguments = Record<string, unknown>;

/** What the three clients have in common. */
interface Client {
  listTools(): Promise<{ tools: { name: string; outputSchema?: object }[] }>;
  callTool(call: { name: string; arguments: Arguments }): Promise<Record<string, unknown>>;
  listPrompts(): Promise<{ prompts: { name: string }[] }>;
  getPrompt(request: { name: string; arguments: Record<string, string> }): Promise<{ messages: unknown[] }>;
  listResources(): Promise<{ resources: { uri: string }[] }>;
  readResource(request: { uri: string }): Promise<{ contents: object[] }>;
  close(): Promise<void>;
}

const group = "order_processing_group";
const briefly = { group, window_seconds: 1 };

/** One call for each tool. A tool that the server lists and that has none here fails the check. */
const samples: Record<string, Arguments> = {
  list_groups: {},
  describe_group: { group },
  partition_lag: { group },
  group_history: briefly,
  diagnose_group: briefly,
  tune_consumer: { config_path: "consumer.properties", processing_ms_per_record: 25 },
  verify_fix: briefly,
  review_consumer: {},
  diagnose_offline: {
    text: [
      `Consumer group '${group}' has no active members.`,
      "GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID",
      `${group} orders 0 100 5100 5000 - - -`,
    ].join("\n"),
  },
  plan_monitoring: { group, kind: "dashboard" },
};

const [clientName, configPath] = process.argv.slice(2);
const server: { command: string; args: string[] } = JSON.parse(readFileSync(configPath, "utf8")).mcpServers["kafka-lag"];
const identity = { name: "check", version: "1" };

async function sdk1(): Promise<Client> {
  const client = new Client1(identity);
  await client.connect(new Transport1(server));
  assert.match(client.getInstructions() ?? "", /Kafka consumer lag/);
  return client;
}

async function sdk2(era: Era): Promise<Client> {
  const client = new Client2(identity, { versionNegotiation: { mode: era === "modern" ? "auto" : "legacy" } });
  await client.connect(new Transport2(server));
  assert.equal(client.getNegotiatedProtocolVersion(), era === "modern" ? "2026-07-28" : "2025-11-25");
  assert.match(client.getInstructions() ?? "", /Kafka consumer lag/);
  return client;
}

/** The Inspector's command line starts the server anew for each request. */
async function inspector(era: Era): Promise<Client> {
  const program = fileURLToPath(new URL("node_modules/.bin/mcp-inspector", import.meta.url));
  const env = { ...process.env, MCP_INSPECTOR_SECRET_STORE: "memory" }; // or it asks the system's keychain
  async function ask<Result>(method: string, ...flags: string[]): Promise<Result> {
    const common = ["--cli", "--config", configPath, "--server", "kafka-lag", "--protocol-era", era, "--format", "json"];
    const { stdout, stderr } = await promisify(execFile)(program, [...common, "--method", method, ...flags], { env });
    assert.equal(stderr.replace(/^\[mcp-inspector\].*secret.*\n/gim, ""), "", "the Inspector warns of more than its store of secrets");
    return JSON.parse(stdout).result;
  }
  return {
    listTools: () => ask("tools/list", "--strict"),
    callTool: (call) => ask("tools/call", "--tool-name", call.name, "--tool-args-json", JSON.stringify(call.arguments)),
    listPrompts: () => ask("prompts/list"),
    getPrompt: (request) => ask("prompts/get", "--prompt-name", request.name, "--prompt-args", ...Object.entries(request.arguments).map((pair) => pair.join("="))),
    listResources: () => ask("resources/list"),
    readResource: (request) => ask("resources/read", "--uri", request.uri),
    close: async () => {},
  };
}

async function checkTools(client: Client): Promise<number> {
  const { tools } = await client.listTools();
  // The Inspector drops a malformed tool without a word, so the lists must match both ways.
  assert.deepEqual(tools.map((tool) => tool.name).sort(), Object.keys(samples).sort());
  for (const { name, outputSchema } of tools) {
    const result = await client.callTool({ name, arguments: samples[name] });
    assert.ok(!result.isError, `${name}: ${JSON.stringify(result)}`);
    assert.ok(outputSchema, `${name} has no output schema`);
    const verdict = new AjvJsonSchemaValidator().getValidator(outputSchema)(result.structuredContent);
    assert.ok(verdict.valid, `${name}: ${verdict.errorMessage}`);
    assert.deepEqual(JSON.parse((result.content as { text: string }[])[0].text), result.structuredContent);
  }
  return tools.length;
}

async function checkPrompts(client: Client): Promise<number> {
  const { prompts } = await client.listPrompts();
  assert.notEqual(prompts.length, 0);
  for (const { name } of prompts) {
    const { messages } = await client.getPrompt({ name, arguments: { group } });
    assert.match(JSON.stringify(messages), new RegExp(group));
  }
  return prompts.length;
}

async function checkResources(client: Client): Promise<number> {
  const { resources } = await client.listResources();
  assert.ok(resources.some(({ uri }) => uri.endsWith("/SKILL.md")));
  for (const { uri } of resources) {
    const [content] = (await client.readResource({ uri })).contents;
    assert.ok("text" in content && content.text, `${uri} is empty`);
  }
  return resources.length;
}

const clients: Record<string, () => Promise<Client>> = {
  "sdk-1": sdk1,
  "sdk-2-legacy": () => sdk2("legacy"),
  "sdk-2-modern": () => sdk2("modern"),
  "inspector-legacy": () => inspector("legacy"),
  "inspector-modern": () => inspector("modern"),
};

const client = await clients[clientName]();
try {
  console.log({ tools: await checkTools(client), prompts: await checkPrompts(client), resources: await checkResources(client) });
} finally {
  await client.close();
}
