"""Where commits keep entries. The lists are fixed, so that a clone with no settings can read its history."""

# `init` takes the first that the project does not already use for something else.
LOG_PATHS = ("DECISIONS.md", "DECISIONS.historian.md", ".historian/DECISIONS.md")

# The folder layout adds one file here with each commit.
FOLDER = ".decisions"
# The name ends in a hash of the text, which tells it from a file that a person keeps in the same folder.
SNAPSHOT_GLOB = f"{FOLDER}/????-??-??-*{'[0-9a-f]' * 8}.md"

# Files in `locate.SCRATCH`. Shell hooks look at them too.
PLAN = "plan"  # there while a commit that carries entries is being made
SKIPPED = "skipped"  # the last git process whose pre-commit hook had nothing to do
WIRED = "wired"  # in the common git directory's: the state of the wiring when it was last checked
SEEN = "seen"  # the working log as git last read it
LINK = "link"  # a second name for the working log, which outlasts git's deleting the first

# Only the working copy has a line that starts with this, and git's filter hides only a file that does.
MARKER = "<!-- Historian"
FILTER = "historian"  # the name of that filter, and of the merge driver
