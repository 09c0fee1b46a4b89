#!/usr/bin/env node
// Adds the npm packages and a Homebrew formula to a folder of archives that `.ci/package` made.
//
//   packaging/build.js FOLDER
//
// SKILLFOUNDRY_DOWNLOAD_URL is where the archives will be published. Without it, the formula
// points at FOLDER. It needs npm, tar, and unzip if there is an archive for Windows.

const { execFileSync } = require("node:child_process");
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const { tmpdir } = require("node:os");
const { join, resolve } = require("node:path");
const { pathToFileURL } = require("node:url");

const ROOT = join(__dirname, "..");

/**
 * A release target. Its archive and its npm package have the same name.
 * @typedef {{ name: string, os: string, cpu: string[] }} Target
 * @type {Target[]}
 */
const TARGETS = [
  { name: "skillfoundry-linux-aarch64", os: "linux", cpu: ["arm64"] },
  { name: "skillfoundry-linux-x86_64", os: "linux", cpu: ["x64"] },
  { name: "skillfoundry-macos-aarch64", os: "darwin", cpu: ["arm64"] },
  { name: "skillfoundry-macos-x86_64", os: "darwin", cpu: ["x64"] },
  // Windows 11 on Arm emulates x86-64.
  { name: "skillfoundry-windows-x86_64", os: "win32", cpu: ["arm64", "x64"] },
];

/** @param {Target} target */
function archiveName(target) {
  return target.name + (target.os === "win32" ? ".zip" : ".tar.gz");
}

/**
 * A text field of the `[package]` table, which comes first in Cargo.toml.
 * @param {string} key
 */
function crateField(key) {
  const manifest = fs.readFileSync(join(ROOT, "Cargo.toml"), "utf8");
  const found = manifest.match(new RegExp(`^${key} = "(.*)"$`, "m"));
  if (!found) throw new Error(`Cargo.toml has no \`${key}\``);
  return found[1];
}

/**
 * Where this version's archives are. As in the installers, an address laid out as on GitHub has
 * every version, and names the repository.
 * @typedef {{ downloads: string, repository?: string }} Address
 * @param {string} folder
 * @returns {Address}
 */
function readAddress(folder) {
  const given = process.env.SKILLFOUNDRY_DOWNLOAD_URL || folder;
  const url = given.includes("://") ? given.replace(/\/$/, "") : pathToFileURL(given).href;
  const repository = url.match(/^(https?:.*)\/releases(\/latest\/download)?$/)?.[1];
  if (!repository) return { downloads: url };
  return { downloads: `${repository}/releases/download/v${crateField("version")}`, repository };
}

/**
 * @param {string} folder
 * @param {Address} address
 * @param {object} fields
 */
function writeManifest(folder, address, fields) {
  const manifest = {
    version: crateField("version"),
    description: crateField("description"),
    license: crateField("license"),
    repository: address.repository && { type: "git", url: `git+${address.repository}.git` },
    ...fields,
  };
  fs.writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
}

/**
 * Unpacks a target's archive as a package, and returns its folder.
 * @param {Target} target
 * @param {string} archive
 * @param {string} stage
 * @param {Address} address
 */
function stageTarget(target, archive, stage, address) {
  if (archive.endsWith(".zip")) {
    execFileSync("unzip", ["-q", archive, "-d", stage]);
  } else {
    execFileSync("tar", ["-xzf", archive, "-C", stage]);
  }
  const folder = join(stage, target.name);
  // Yarn would otherwise leave the binary inside a zip file, where it cannot be run.
  writeManifest(folder, address, { ...target, preferUnplugged: true });
  return folder;
}

/**
 * Writes the package that users name, and returns its folder.
 * @param {Target[]} targets
 * @param {string} stage
 * @param {Address} address
 */
function stageLauncher(targets, stage, address) {
  const folder = join(stage, "skillfoundry");
  fs.cpSync(join(__dirname, "npm"), folder, { recursive: true });
  for (const file of ["LICENSE", "README.md"]) {
    fs.copyFileSync(join(ROOT, file), join(folder, file));
  }
  const version = crateField("version");
  const machines = targets.flatMap(({ name, os, cpu }) => cpu.map((it) => [`${os}-${it}`, name]));
  writeManifest(folder, address, {
    name: "skillfoundry",
    bin: { skillfoundry: "skillfoundry.js" },
    engines: { node: ">=18" },
    optionalDependencies: Object.fromEntries(targets.map(({ name }) => [name, version])),
    binaryPackages: Object.fromEntries(machines),
  });
  return folder;
}

/**
 * The formula's `on_macos` or `on_linux` block, or nothing if no archive is for that system.
 * @param {string} block
 * @param {Target[]} targets
 * @param {string} folder
 * @param {Address} address
 */
function systemBlock(block, targets, folder, address) {
  const downloads = targets.map((target) => {
    const archive = fs.readFileSync(join(folder, archiveName(target)));
    return `    on_${target.cpu.includes("arm64") ? "arm" : "intel"} do
      url ${rubyString(`${address.downloads}/${archiveName(target)}`)}
      sha256 "${createHash("sha256").update(archive).digest("hex")}"
    end
`;
  });
  return downloads.length === 0 ? "" : `  ${block} do\n${downloads.join("")}  end\n\n`;
}

/** @param {string} text */
function rubyString(text) {
  return JSON.stringify(text).replaceAll("#", "\\#");
}

/**
 * @param {Target[]} targets
 * @param {string} folder
 * @param {Address} address
 */
function formula(targets, folder, address) {
  const macos = targets.filter(({ os }) => os === "darwin");
  const linux = targets.filter(({ os }) => os === "linux");
  const downloads =
    systemBlock("on_macos", macos, folder, address) +
    systemBlock("on_linux", linux, folder, address);
  // Homebrew allows a description of 80 characters.
  return `class Skillfoundry < Formula
  desc "Install skills for AI coding hosts, with updates that keep your edits"
  homepage ${rubyString(address.repository ?? address.downloads)}
  version "${crateField("version")}"
  license "${crateField("license")}"

${downloads}  def install
    bin.install "skillfoundry"
    man1.install "skillfoundry.1"
    generate_completions_from_executable(bin/"skillfoundry", "completions")
  end

  test do
    system bin/"skillfoundry", "init", "--platform", "claude"
    assert_path_exists testpath/"skillfoundry.lock"
  end
end
`;
}

/** @param {string} folder */
function build(folder) {
  const targets = TARGETS.filter((target) => fs.existsSync(join(folder, archiveName(target))));
  if (targets.length === 0) {
    throw new Error(`\`${folder}\` holds no archive: run \`.ci/package\` first`);
  }
  const address = readAddress(folder);
  const stage = fs.mkdtempSync(join(tmpdir(), "skillfoundry-"));
  try {
    const packages = targets.map((target) =>
      stageTarget(target, join(folder, archiveName(target)), stage, address),
    );
    packages.push(stageLauncher(targets, stage, address));
    execFileSync("npm", ["pack", "--loglevel=error", ...packages], {
      cwd: folder,
      stdio: "inherit",
    });
  } finally {
    fs.rmSync(stage, { recursive: true });
  }
  fs.writeFileSync(join(folder, "skillfoundry.rb"), formula(targets, folder, address));
  console.log("skillfoundry.rb");
}

try {
  if (process.argv.length !== 3) throw new Error("usage: packaging/build.js FOLDER");
  build(resolve(process.argv[2]));
} catch (error) {
  console.error(`error: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 2;
}
