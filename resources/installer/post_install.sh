#!/bin/sh
exec "$PREFIX/bin/python" -I "$PREFIX/pkgs/finish.py"
