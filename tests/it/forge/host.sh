#!/bin/sh
# Stands in for `claude` and `codex`. It runs the test's ~/model.sh, and then does the job well.
# That script has $host, $role and the story's $number, and $call counts the calls for the same job.
host=${0##*/}
prompt=$(cat)
case $prompt in
  Implement*) role=build ;;
  Review*' as the security-reviewer. Nobody'*) role=security ;;
  Review*) role=review ;;
  Plan*) role=plan ;;
  *) role=draft ;;
esac
number=${prompt#*STORY-00}
case $role in
  plan | draft) number=0 ;;
  *) number=${number%%[!0-9]*} ;;
esac
call=1
while [ -e "$HOME/$role-$number-$call.txt" ]; do call=$((call + 1)); done
printf '%s\n%s\n' "$*" "$prompt" >"$HOME/$role-$number-$call.txt"
echo "$host $role $number" >>"$HOME/calls"

# Ends the turn with a reply, for 1,100 tokens and, in Claude's case, 25 cents.
say() {
  reply=$(printf %s "$1" | tr '\n' ' ' | sed 's/["\\]/\\&/g')
  if [ "$host" = codex ]; then
    printf '{"type":"item.completed","item":{"type":"agent_message","text":"%s"}}\n' "$reply"
    echo '{"type":"turn.completed","usage":{"input_tokens":1000,"output_tokens":100}}'
  else
    printf '{"type":"result","result":"%s","total_cost_usd":0.25,%s}\n' "$reply" \
      '"modelUsage":{"m":{"inputTokens":1000,"outputTokens":100}}'
  fi
  exit
}

# Ends the turn with an HTTP status.
refuse() {
  if [ "$host" = codex ]; then
    echo '{"type":"turn.failed","error":{"message":"unexpected status '"$1"'"}}'
  else
    echo '{"type":"result","is_error":true,"api_error_status":'"$1"',"result":"no"}'
  fi
  exit 1
}

# Reports a tool call of 500 tokens.
step() {
  steps=$((${steps:-0} + 1))
  printf '{"type":"assistant","message":{"id":"%s","content":[{"type":"tool_use","name":"Bash"}],%s}}\n' \
    "$steps" '"usage":{"input_tokens":499,"output_tokens":1}'
}

# Starts a command outside its process group, as real hosts do, and waits for ever.
hang() {
  $(command -v setsid) sleep 600 &
  echo $$ $! >>"$HOME/pids"
  wait
}

# Waits until another session has got as far.
await() { until [ -e "$HOME/$1.txt" ]; do sleep 0.02; done; }

solve() {
  echo "times$number() { echo \$((\$1 * $number)); }" >"src/times$number.sh"
  echo "check s${number}_ac1 \"\$(times$number 2)\" $((number * 2))" >"tests/times${number}_test.sh"
}

# shellcheck disable=SC1091
. "$HOME/model.sh"
case $role in
  build) solve && say Done. ;;
  review) say '{"verdict": "approve", "findings": [], "not_checked": []}' ;;
  security) say '{"findings": [], "examined": [], "not_checked": []}' ;;
esac
