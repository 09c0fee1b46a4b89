#!/bin/sh
if spy hook guard | grep -q forbidden; then
  echo "That command is not allowed. MK_reason" >&2
  exit 2
fi
