// Records in the throwaway home what a user answers in Gemini CLI: the working folder is trusted,
// and each of its agents is accepted.
const crypto = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");

function save(name, value) {
  const file = path.join(process.env.HOME, ".gemini", name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, JSON.stringify(value));
}

const accepted = {};
for (const file of fs.globSync(".gemini/agents/*.md")) {
  const text = fs.readFileSync(file, "utf8");
  const name = /^name:\s*["']?([^"'\r\n]+)/m.exec(text)?.[1].trim();
  if (name) accepted[name] = crypto.hash("sha256", text);
}

save("acknowledgments/agents.json", { [process.cwd()]: accepted });
save("trustedFolders.json", { [process.cwd()]: "TRUST_FOLDER" });
save("settings.json", {
  security: { auth: { selectedType: "gemini-api-key" } },
  privacy: { usageStatisticsEnabled: false },
});
