"""The names of Historian's files in commits and in git's directory."""

# Fixed, so that a clone with no settings can read its history. `init` takes the first that is not in use.
LOG_PATHS = ("DECISIONS.md", "DECISIONS.historian.md", ".historian/DECISIONS.md")

# The folder layout adds one file here with each commit.
FOLDER = ".decisions"
# The name ends in a hash of the text, so that it differs from the files that people keep in that folder.
SNAPSHOT_GLOB = f"{FOLDER}/????-??-??-*{'[0-9a-f]' * 8}.md"

# Files in `locate.SCRATCH`. Shell hooks look at them too.
PLAN = "plan"  # exists while a commit that carries entries is being made
SKIPPED = "skipped"  # the last git process whose pre-commit hook had nothing to do
WIRED = "wired"  # the state of the wiring at its last check; kept in the common git directory
SEEN = "seen"  # the working log as git last read it
LINK = "link"  # a hard link to the working log, which keeps its text if git deletes the log
OWN_SETTINGS = "own-settings"  # a folder of hard links to the coding agents' untracked settings

# Starts a line that only the working log has. Git's filter hides a file only if it has this line.
MARKER = "<!-- Historian"
FILTER = "historian"  # the name of that filter, and of the merge driver
