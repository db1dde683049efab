#!/bin/sh
# AppArmor lets what this starts make user namespaces, so nothing here is looked up on PATH.
exec @PYTHON@ -I -B -m playpen_start "$@"
