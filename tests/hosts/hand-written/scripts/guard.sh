#!/bin/sh
if spy hook claude | grep -q forbidden; then
  echo "That command is not allowed." >&2
  exit 2
fi
