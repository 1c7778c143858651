#!/bin/sh
# Says, once for each repository, which step of the set-up is missing.

git_dir=$(git -C "$CLAUDE_PROJECT_DIR" rev-parse --path-format=absolute --git-common-dir 2>/dev/null) || exit 0
if [ -e "$git_dir/historian/clients.json" ] ||
  grep -qsF historian/shared.sh "$CLAUDE_PROJECT_DIR/.claude/settings.json"; then
  exit 0
elif command -v historian >/dev/null; then
  advice="Historian is keeping decisions in this clone only. Run 'historian init' here to have commits carry them."
else
  advice="Historian's plugin needs the 'historian' command on PATH. Its README says how to install that."
fi

said=$CLAUDE_PLUGIN_DATA/advised
grep -qsxF "$git_dir $advice" "$said" && exit 0
printf '%s %s\n' "$git_dir" "$advice" >>"$said" && printf '{"systemMessage": "%s"}\n' "$advice"
exit 0
