#!/usr/bin/env bash
# Prints the archive `0.1.0.txt`: all that release 0.1.0 stores, made by that release's own binary.
#
#   tests/released/make.sh PATH/TO/skillfoundry > tests/released/0.1.0.txt
#
# It needs Linux. `tests/it/support/released.rs` describes the format, and unpacks it.
set -euo pipefail
program=$(realpath "$1")
root=$(realpath "$(mktemp -d)")
trap 'rm -rf "$root"' EXIT
exec 3>&1 1>&2

mkdir "$root"/{bin,home,project}
ln -s "$program" "$root/bin/skillfoundry"
for name in $(compgen -e); do [[ $name == PATH ]] || unset "$name"; done
export PATH=$root/bin:$PATH HOME=$root/home GIT_CONFIG_GLOBAL=$root/gitconfig GIT_CONFIG_NOSYSTEM=1
[[ $(skillfoundry --version) == "skillfoundry 0.1.0" ]]
git config --global user.name test
git config --global user.email test@example.invalid
git config --global init.defaultBranch main
# The manifest and the lock then hold an address that is the same on every machine.
git config --global "url.file://$root/team.insteadOf" file:///released/team

write() { mkdir -p "$(dirname "$1")" && cat >"$1"; }
commit() { git -C "$1" add -A && git -C "$1" commit -q --no-verify -m "$2"; }
# Prints a skill or a contract. The second argument is further frontmatter.
item() {
  printf -- '---\nname: %s\ndescription: Use when a test needs the %s item, and for nothing else at all.\n%b---\n\n' "$1" "$1" "${2:-}"
  printf "Step %s of $1.\n" 1 2 3 4 5 6
}
# Calls one tool of the server, and waits for its answer.
call() {
  coproc skillfoundry mcp
  local input=${COPROC[1]} answer
  printf '%s\n' \
    '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"0"}}}' \
    '{"jsonrpc":"2.0","method":"notifications/initialized"}' \
    '{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"'"$1"'","arguments":'"$2"'}}' >&"$input"
  read -r answer <&"${COPROC[0]}" && read -r answer <&"${COPROC[0]}"
  exec {input}>&-
  wait
  [[ $answer == *'"isError":false'* ]]
}

# A git source and two folder sources.
cd "$root"
item deploy | write team/skills/deploy/SKILL.md
echo "A note." | write team/skills/deploy/references/notes.md
printf '#!/bin/sh\necho deployed\n' | write team/skills/deploy/scripts/run.sh
chmod +x team/skills/deploy/scripts/run.sh
item manual 'disable-model-invocation: true\n' | write team/skills/manual/SKILL.md
item critic 'tools: [read, search]\n' | write team/agents/critic.md
git init -q team && commit team "Start"
item tips | write pack/skills/tips/SKILL.md
item notes | write home/pack/skills/notes/SKILL.md

# The user's library, with an edit.
skillfoundry init --global --bare -p claude,codex
printf '\n[sources.pack]\npath = "~/pack"\n' >>home/.local/share/skillfoundry/global/skillfoundry.toml
skillfoundry sync --global
sed -i 's/Step 1 of notes/Step 1, my way/' home/.claude/skills/notes/SKILL.md
skillfoundry sync --global

# A project for three hosts. Git ignores Claude's copies, and tracks the others.
cd project
git init -q
printf '/.claude/skills/\n/.claude/agents/\n' >.gitignore
echo "Our own instructions." >AGENTS.md
echo '{ "model": "ours" }' | write .claude/settings.json
echo 'echo "test result: ok. 1 passed; 0 failed"' | write tests/run.sh
skillfoundry init --bare -p claude,codex,gemini
printf '\n[gate]\ntest = "sh tests/run.sh"\n\n[instructions]\nenabled = true\n' >>skillfoundry.toml
item house | write .skillfoundry/skills/house/SKILL.md
skillfoundry add -y file:///released/team
skillfoundry add -y ../pack
skillfoundry hook install
skillfoundry mcp install

sed -i 's/Step 6 of deploy/Step 6, updated/' ../team/skills/deploy/SKILL.md
commit ../team "Update a step"
skillfoundry update
sed -i 's/Step 1 of deploy/Step 1, edited in a tracked copy/' .agents/skills/deploy/SKILL.md
sed -i 's/Step 1 of manual/Step 1, edited in an ignored copy/' .claude/skills/manual/SKILL.md
sed -i 's/^name: critic$/&\ncolor: red/' .claude/agents/critic.md
skillfoundry sync

write genesis/2027-01-02-calc.md <<'PRD'
---
title: Calculator
---

## Problem

Sums are done by hand.

## Requirements

- FR-1: Double a number.

## Acceptance criteria

- AC-1 (FR-1): twice 2 gives 4.

## Out of scope

- Fractions.
PRD
skillfoundry story new calc "Double" --covers FR-1 --criterion "twice 2 gives 4" --file src/ --verify "sh tests/run.sh"
skillfoundry memory add "Money is stored in cents" --type decision
commit . "Set up"

skillfoundry story claim --json | sed -n 's/.*"token": "\(.*\)".*/\1/p' >../token
echo 'echo 4' | write src/double.sh
echo '# S1-AC1' >>tests/run.sh
skillfoundry gate
skillfoundry mcp approve --yes
call get_skill '{"name":"deploy"}'
call request_skill_optimization '{"name":"house","feedback":"Step 2 is vague"}'
call save_skill '{"name":"house","reason":"Say more","content":"'"$(item house | sed 's/Step 2 of house/Step 2, as proposed/; s/$/\\n/' | tr -d '\n')"'"}'
skillfoundry sync --check

# The archive. Whatever depends on the folder that it was made in becomes a placeholder.
cd "$root"
for repository in project team; do
  git -C $repository fast-export main >$repository.history
done
mv project/.git/hooks/pre-commit pre-commit
rm -rf bin gitconfig home/.cache {project,team}/.git
mkdir -p project/.git/hooks && mv pre-commit project/.git/hooks

digest() { sha256sum | cut -c "1-${1:-64}"; }
script=("-e" "s|$root|@ROOT@|g")
for site in project home/.local/share/skillfoundry/global; do
  script+=(-e "s|$(printf %s "$root/$site" | digest 32)|@KEY $site@|g")
done
while read -r file; do
  script+=(-e "s|$(digest <"$file")|@DIGEST $file@|g")
done < <(grep -rlF "$root" -- * | LC_ALL=C sort)
sed -i 's/"seal": *"[0-9a-f]*"/"seal": "@SEAL@"/' project/.skillfoundry/local/evidence.json
sed -i 's/"expires": *"[^"]*"/"expires": "@LATER@"/' project/.skillfoundry/local/stories.json

find . -type f -printf '%P\n' | LC_ALL=C sort | while read -r file; do
  printf '=== %s %s\n' "$(stat -c %a "$file")" "$(sed "${script[@]}" <<<"$file")"
  sed "${script[@]}" "$file"
  echo
done >&3
