#!/bin/sh
spy hook cursor >/dev/null
