"""The shell that git runs. It starts Python only when there may be something to do."""

import shlex
import sys
from typing import Literal

from historian import launcher
from historian.git.commit_command import PROCESS_VARIABLE
from historian.git.paths import LINK, MARKER, OWN_SETTINGS, PLAN, SEEN, SKIPPED
from historian.locate import SCRATCH, STATE_FOLDER
from historian.protocols.commit_section import HEADING
from historian.storage.ledger import NOTHING_PENDING

SIGNATURE = "# Written by Historian."
END = "# End of Historian's part.\n"

# Where our part stands in its file: by itself, above another shell script, or below git-lfs's.
Place = Literal["alone", "above", "below"]

_GIT_DIR = "dir=.git; [ -f .git ] && read -r _ dir <.git"
_REBASING = '[ -d "$dir/rebase-merge" ] || [ -d "$dir/rebase-apply" ]'
_PLANNED = f'[ -f "$dir/{SCRATCH}/{PLAN}" ]'
_KEEP_INPUT = "input=$(cat)"
# A hook need not read its input, and the write then fails.
_GIVE_INPUT = """printf '%s' "${input:+$input
}" 2>/dev/null |"""
_STATE = f'state=$dir; [ -f "$dir/commondir" ] && state=$dir/../..; state=$state/{STATE_FOLDER}'
# Reads the mark that `commits/shortcut.py` writes.
_NOTHING_PENDING = f"""{_STATE}
nothing_pending() {{
    mark=$state/{NOTHING_PENDING}/tree-${{dir##*/}}
    [ -r "$mark" ] && read -r now <"$dir/HEAD" && {{
        read -r head && read -r authored && read -r elsewhere && read -r log || return
        [ "$head" = "$now" ] && [ "$mark" -nt "$log" ] && [ "$log" -ef "$dir/{SCRATCH}/{LINK}" ] || return
        while read -r file; do [ -e "$file" ] && [ "$mark" -nt "$file" ] || return; done
    }} <"$mark"
}}"""
_WAS_SKIPPED = f'{{ read -r skipped <"$dir/{SCRATCH}/{SKIPPED}"; }} 2>/dev/null && [ "$skipped" = $PPID ]'
# Whether a file that `install/own_settings.py` keeps has been saved anew under its first name.
_SETTINGS_SAVED = f"""settings_saved() {{
    second_names=$dir/{SCRATCH}/{OWN_SETTINGS}
    for kept in "$second_names"/* "$second_names"/.[!.]* "$second_names"/.[!.]*/*; do
        file=${{kept#"$second_names"/}}
        [ -f "$kept" ] && [ -f "$file" ] && ! [ "$kept" -ef "$file" ] && ! [ "$kept" -nt "$file" ] && return 0
    done
    return 1
}}"""

# The hook that was there runs first, so that linters never see the log and can still fail the commit.
_BODIES = {
    # An amend keeps the author's date. The two message files are there after a squash or a revert.
    "pre-commit": f"""earlier "$@" || exit
{_REBASING} && return 0
{_NOTHING_PENDING}
if nothing_pending && [ "${{GIT_AUTHOR_DATE% *}}" != "$authored" ] && ! {_PLANNED} &&
    ! [ -e "$dir/SQUASH_MSG" ] && ! [ -e "$dir/MERGE_MSG" ]; then
    {{ echo $PPID >"$dir/{SCRATCH}/{SKIPPED}"; }} 2>/dev/null
    return 0
fi
export {PROCESS_VARIABLE}=$PPID
historian_run pre-commit""",
    # A message that is used again may have a section already. That of an amend is seen to by commit-msg.
    "prepare-commit-msg": f"""earlier "$@" || refuse $?
{{ {_PLANNED} && [ "$GIT_EDITOR" != : ]; }} ||
    {{ [ "$3" != HEAD ] && ! {{ {_REBASING}; }} && grep -qs '^{HEADING}' "$1"; }} || return 0
historian_run prepare-commit-msg "$@\"""",
    "commit-msg": f"""earlier "$@" || refuse $?
{_PLANNED} || return 0
historian_run commit-msg "$@\"""",
    # A running sidecar is told of every commit, since it looks for decisions in them.
    "post-commit": f"""{_NOTHING_PENDING}
{_REBASING} || {{ ! [ -e "$state/address" ] && {_WAS_SKIPPED} && nothing_pending; }} ||
    historian_run post-commit
earlier "$@\"""",
    "post-checkout": f"""{_REBASING} || historian_run post-checkout "$@"
earlier "$@\"""",
    "post-merge": """historian_run post-merge
earlier "$@\"""",
    "post-rewrite": f"""{_KEEP_INPUT}
[ "$1" = rebase ] && {_GIVE_INPUT} historian_run post-rewrite "$@"
[ "$1" = amend ] && {_WAS_SKIPPED} && historian_run post-commit
{_GIVE_INPUT} earlier "$@\"""",
    "pre-push": f"""{_KEEP_INPUT}
{_GIVE_INPUT} earlier "$@" || exit
{_NOTHING_PENDING}
nothing_pending && [ -z "$elsewhere" ] && return 0
{_GIVE_INPUT} historian_run pre-push""",
    # No other hook runs after `git reset`, or before a pull or merge writes files.
    # A reftable repository has no file of HEAD's moves.
    "reference-transaction": f"""if [ "$1" != committed ] || [ -n "$GIT_AUTHOR_DATE" ] || {_REBASING}; then
    earlier "$@"; return
fi
input= moved=
while read -r old new name; do
    input="${{input:+$input
}}$old $new $name"
    case $name in HEAD | refs/heads/*) [ "$old" = "$new" ] || moved=1 ;; esac
done
{_SETTINGS_SAVED}
settings_saved && historian_run settings-saved
[ -n "$moved" ] && case $(tail -n 1 "$dir/logs/HEAD" 2>/dev/null ||
    git reflog -1 --no-show-signature --format=%x09%gs 2>/dev/null) in
    *"\treset: "*) historian_run reference-transaction ;;
esac
{_GIVE_INPUT} earlier "$@\"""",
}
HOOKS = tuple(_BODIES)

_RUN_OTHER = '[ ! -x "$other" ] || "$other" "$@"'
_RUN_REST = 'HISTORIAN_HOOK=$0 "$0" "$@"'
_RUN_BOTH = f"{_KEEP_INPUT}; {_GIVE_INPUT} {_RUN_REST} && {_GIVE_INPUT} {{ {_RUN_OTHER}; }}"
_CALLS: dict[Place, str] = {
    # It returns rather than exits, so that lines which another tool appends still run.
    "alone": 'historian_hook "$@" || exit',
    # `earlier` runs this file again, which then goes straight on to the script below.
    "above": """if [ "${HISTORIAN_HOOK-}" = "$0" ]; then unset HISTORIAN_HOOK
else set +eu; historian_hook "$@" || exit; exit 0; fi""",
    "below": """[ $historian_status = 0 ] || exit $historian_status
historian_hook "$@" || exit""",
}


def hook(name: str, place: Place, find_other: str) -> str:
    """Our part of a hook. `find_other` is shell that sets `other` to a hook in another folder."""
    body = _BODIES.get(name, 'earlier "$@"')
    status = "historian_status=$?\n" if place == "below" else ""
    earlier = _RUN_OTHER if place != "above" else _RUN_BOTH if find_other else _RUN_REST
    return f"""{SIGNATURE} `historian uninstall` takes this part out.
{status}historian_hook() {{
{_GIT_DIR}
{find_other or "other="}
earlier() {{ {earlier}; }}
historian_run() {{
    [ -e .git ] && [ -x {shlex.quote(sys.executable)} ] || return 0
    {launcher.hook_command('git "$@"')}
}}
refuse() {{ {_PLANNED} && historian_run commit-refused; exit "$1"; }}
{body}
}}
{_CALLS[place]}
{END}"""


def clean_filter() -> str:
    """Shows git the index's own blob in place of the working copy, and keeps the copy for `edits`."""
    return (
        f"grep -qs '{MARKER} ' %f || exec cat; text=$(cat; echo .); text=${{text%%.}}; "
        f"case $text in *'{MARKER} '*': decisions waiting '*) ;; *) printf %%s \"$text\"; exit ;; esac; "
        f'{_GIT_DIR}; {{ printf %%s "$text" >"$dir/{SCRATCH}/{SEEN}"; }} 2>/dev/null; '
        "git cat-file blob :%f 2>/dev/null || true"
    )


def merge_driver() -> str:
    """Falls back on git's own merge, for a file of another kind or an installation that is gone."""
    program = shlex.join(launcher.python("historian.git.merge_driver")).replace("%", "%%")
    return f"{program} %O %A %B 2>/dev/null || git merge-file -L ours -L base -L theirs %A %O %B"
