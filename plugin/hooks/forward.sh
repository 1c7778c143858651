#!/bin/sh
# Passes a hook's payload to Historian, unless the project's own settings already do.

team=$CLAUDE_PROJECT_DIR/.claude/settings.json
[ -f "$team" ] && grep -qsF historian/shared.sh "$team" && exit 0

# Claude Code reads local settings from where it was started, and from the repository's root.
folder=$CLAUDE_PROJECT_DIR
while :; do
  settings=$folder/.claude/settings.local.json
  [ -f "$settings" ] && grep -qs 'historian.* claude-code .*|| true' "$settings" && exit 0
  [ -e "$folder/.git" ] && break
  case $folder in
    */*) folder=${folder%/*} ;;
    *) exit 0 ;;
  esac
done

# The `historian` command takes twice as long to start as the hook client alone. So each session begins
# by asking it for the client's command line, which the session's other hooks then run.
shortcut=${CLAUDE_PLUGIN_DATA:-/dev/null}/shortcut.sh
moment=$2
set -- claude-code "$CLAUDE_PROJECT_DIR" "$1"
exec 2>/dev/null
if [ "$moment" = start ]; then
  historian hook --shortcut >"$shortcut.$$"
  mv -f "$shortcut.$$" "$shortcut"
fi
if [ -s "$shortcut" ]; then
  # shellcheck disable=SC1090
  . "$shortcut"
else
  historian hook "$@"
fi
exit 0
