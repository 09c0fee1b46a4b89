#!/bin/sh
spy hook gemini >/dev/null
