// settle-in.js PLATFORM: records in the throwaway home what a user answers on first starting Gemini
// CLI, Qwen Code or Pi in the working folder. Settings that are there already stay.
const crypto = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");

function save(name, value) {
  const file = path.join(process.env.HOME, name);
  const before = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file)) : {};
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, JSON.stringify({ ...before, ...value }));
}

function trust(folder, security) {
  save(`${folder}/trustedFolders.json`, { [process.cwd()]: "TRUST_FOLDER" });
  save(`${folder}/settings.json`, { security, privacy: { usageStatisticsEnabled: false } });
}

const hosts = {
  gemini() {
    const accepted = {};
    for (const file of fs.globSync(".gemini/agents/*.md")) {
      const text = fs.readFileSync(file, "utf8");
      const name = /^name:\s*["']?([^"'\r\n]+)/m.exec(text)?.[1].trim();
      if (name) accepted[name] = crypto.hash("sha256", text);
    }
    save(".gemini/acknowledgments/agents.json", { [process.cwd()]: accepted });
    trust(".gemini", { auth: { selectedType: "gemini-api-key" } });
  },

  qwen() {
    trust(".qwen", { auth: { selectedType: "openai" }, folderTrust: { enabled: true } });
  },

  pi() {
    const baseUrl = "http://127.0.0.1:18080/v1";
    const mock = { baseUrl, api: "openai-completions", apiKey: "dummy", models: [{ id: "mock" }] };
    save(".pi/agent/models.json", { providers: { mock } });
  },
};

hosts[process.argv[2]]();
