// report.js PLATFORM FOLDER: turns a host's raw output into the lines that `probe` describes.
// A host's own skills and agents are left out where it says which they are.
const fs = require("node:fs");

const [platform, folder] = process.argv.slice(2);

const read = (file) => fs.readFileSync(`${folder}/${file}`, "utf8");
const listed = () => JSON.parse(read("list.out"));
const records = (file) =>
  read(file)
    .split("\n")
    .filter((line) => line.startsWith("{"))
    .map((line) => JSON.parse(line));
const request = (url) => records("requests.jsonl").find((it) => it.url.includes(url)).body;
const captures = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);
const names = (items) => items.map((item) => item.name);

/** Every string inside a JSON value. */
function strings(value) {
  if (typeof value === "string") return [value];
  return Object.values(value ?? {}).flatMap(strings);
}

const turns = () => records("requests.jsonl").filter((it) => it.isTurn);
const firstTurn = () => strings(turns()[0].body).join("\n");
const taggedSkills = () => captures(firstTurn(), /<skill>\s*<name>\s*(.*?)\s*<\/name>/g);

function opencode() {
  const task = turns()[0].body.tools.find((it) => it.function.name === "task");
  const listing = task.function.description.split("Available agent types").at(-1);
  return { skill: taggedSkills(), agent: captures(listing, /^- (\S+): /gm) };
}

const hosts = {
  opencode,
  kilo: opencode,
  pi: () => ({ skill: taggedSkills() }),

  qwen() {
    const start = records("turn.out").find((event) => event.subtype === "init");
    return { skill: taggedSkills(), agent: start.agents };
  },

  claude() {
    const start = records("turn.out").find((event) => event.subtype === "init");
    // That event leaves out the skills that only the model may use. The prompt has them.
    const prompt = strings(request("/messages")).join("\n");
    const listing = /skills are available.*\n+((?:.+\n?)+)/.exec(prompt)?.[1] ?? "";
    const offered = captures(listing, /^- (\S+?)(?=: | \(|$)/gm);
    const modelOnly = offered.filter((name) => !start.slash_commands.includes(name));
    return { skill: [...start.skills, ...modelOnly], agent: start.agents };
  },

  codex() {
    const { skills, errors } = records("list.out").find((it) => it.id === 2).result.data[0];
    for (const error of errors) console.error("rejected", error.path, error.message);
    const roles = strings(request("/responses")).find((it) => it.includes("Available roles:"));
    const builtIn = ["default", "explorer", "worker"];
    return {
      skill: names(skills.filter((skill) => skill.scope !== "system")),
      agent: captures(roles ?? "", /^(.+): \{$/gm).filter((name) => !builtIn.includes(name)),
    };
  },

  copilot() {
    const task = request("/chat/completions").tools.find((it) => it.function.name === "task");
    return {
      skill: names(listed().filter((skill) => skill.source !== "builtin")),
      agent: task.function.parameters.properties.agent_type.enum,
    };
  },

  cursor() {
    const { skills, agents } = listed();
    for (const { path, error } of skills) if (error) console.error("rejected", path, error);
    const loaded = skills.filter((skill) => !skill.error);
    return { skill: loaded.map((skill) => skill.path.split("/").at(-2)), agent: agents };
  },

  gemini() {
    const prompt = strings(request(":streamGenerateContent").systemInstruction).join("\n");
    return {
      skill: captures(prompt, /<skill>\s*<name>(.*?)<\/name>/g),
      agent: captures(prompt, /<subagent>\s*<name>(.*?)<\/name>/g),
    };
  },

  grok() {
    const { skills, agents } = listed();
    const isOurs = (item) => !["builtin", "bundled"].includes(item.source.type);
    return { skill: names(skills.filter(isOurs)), agent: names(agents.filter(isOurs)) };
  },
};

function printMarkers() {
  const [first, last] = [0, -1].map((at) => strings(turns().at(at).body).join(" "));
  const markers = (text) => text.match(/MK_\w+/g) ?? [];
  for (const marker of new Set(markers(`${first} ${last}`).toSorted())) {
    const count = (text) => markers(text).filter((found) => found === marker).length;
    console.log("text", marker, count(first), count(last));
  }
}

try {
  for (const [kind, found] of Object.entries(hosts[platform]())) {
    for (const name of found.toSorted()) console.log(kind, name);
  }
  printMarkers();
  const spied = `${process.env.HOME}/spy.txt`;
  if (fs.existsSync(spied)) process.stdout.write(fs.readFileSync(spied));
} catch (error) {
  console.error(`error: ${platform} gave no usable output: ${error.message}`);
  console.error("hint: set `KEEP` to a folder to see what it printed");
  process.exit(1);
}
