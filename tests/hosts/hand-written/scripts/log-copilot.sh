#!/bin/sh
spy hook copilot >/dev/null
