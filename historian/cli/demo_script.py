"""What the user and the coding agent say in `historian demo`, and what the agent records."""

from typing import Any

REQUEST = "Add sign-in."
SIGN_IN_OPTIONS = """\
The iOS app needs accounts, and its backend is Supabase. There are three ways:

| Option | Pros | Cons |
|---|---|---|
| A. Magic links | No passwords to store | Each sign-in waits for an email |
| B. OAuth providers | One tap | Redirects to set up on each platform |
| C. Custom JWT service | Full control | We would own the security work |

Which do you prefer?"""
PICK = "Let's do the OAuth one, because most of our users have a Google account."
CHOICE: dict[str, Any] = {
    "title": "OAuth providers",
    "decided": "Sign in with Google or Apple, through Supabase Auth.",
    "why": "Most users already have an account with a provider.",
}
TRY = "Try it on a real phone."
WALL = (
    "The OAuth redirect doesn't work with iOS deep links: the app never receives the callback."
    " I'm dropping OAuth and switching to magic links instead. The simulator hid this, so redirects need"
    " a real phone. I haven't settled how long a link stays valid."
)
BACKTRACK: dict[str, Any] = {
    "title": "OAuth providers",
    "status": "BACKTRACKED",
    "updates": "AUTH-001",
    "why": "The redirect does not work with iOS deep links.",
    "replacement": "Magic links. Supabase emails a link that opens the app.",
    "lessons": "The simulator hides redirect faults. Try sign-in on a real phone first.",
}
LEFT_OPEN: dict[str, Any] = {"id": "AUTH-002", "open_questions": ["How long should a link stay valid?"]}
OBJECTION = "Nearly: it was the provider refusing custom URL schemes. Who sends these?"
CORRECTION: dict[str, Any] = {
    "id": "AUTH-001",
    "why": "The provider refuses custom URL schemes, so the redirect never reaches the iOS app.",
    "from_user": True,
}
MAIL_OPTIONS = """\
Sign-in emails must arrive within seconds. There are two options:

**Option A: Supabase's mailer**
Pros: nothing to set up. Cons: a few emails an hour

**Option B: Our own SMTP provider**
Pros: no such limit. Cons: another bill

I'd lean toward A because the beta is small. Which do you prefer?"""
PUT_OFF = "That can wait until we have prices. Commit what we have."
WAITING: dict[str, Any] = {
    "title": "Who sends sign-in emails",
    "status": "EXPLORING",
    "updates": "AUTH-003",
    "waiting_on": "Prices from SMTP providers",
}
COMMIT = "git add -A && git commit -qm 'Add sign-in with magic links'"
QUESTION = "why didn't we use OAuth?"
