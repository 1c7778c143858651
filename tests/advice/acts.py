"""What an agent does, and code for it to abandon."""

from historian.protocols.tools import RecordArguments
from historian.protocols.turns import ToolCall

POLLING = '''\
def wait_for_job(client, job_id, attempts=30):
    """Ask until it is done."""
    delay = 0.5
    for attempt in range(attempts):
        status = client.get(f"/jobs/{job_id}").json()
        if status["state"] == "done":
            return status["result"]
        time.sleep(delay)
        delay = min(delay * 2, 10)
    raise TimeoutError(job_id)
'''
RENAMED = """\
def await_task(api, task, tries=20):
    pause = 0.5  # seconds
    for n in range(tries):
        reply = api.get(f"/tasks/{task}").json()
        log.debug(reply)
        if reply['state'] == 'done':
            return reply['result']
        time.sleep(pause)
        pause = min(pause * 2, 10)
    raise TimeoutError(task)
"""
WEBHOOK = """\
def on_job_done(request, store):
    event = verify(request.headers["Signature"], request.body)
    store.finish(event.job, event.result)
"""
KEPT = """\
import time


def submit(client, payload):
    response = client.post("/jobs", json={"payload": payload, "priority": 1})
    return response.json()["id"]


"""


def shell(command, **fields):
    return ToolCall(kind="shell", command=command, **fields)


def edit(after, before="", path="app.py"):
    return ToolCall(kind="edit", path=path, before=before, after=after)


def advice_on(advisor, act, session="s"):
    return advisor.on_prompt(session, act) if isinstance(act, str) else advisor.on_tool(session, act)


def warning(advisor, act, session="s"):
    """What the agent is told, if the user is warned too."""
    advice = advice_on(advisor, act, session)
    assert bool(advice.for_user) == advice.for_agent.startswith("Historian warning")
    return advice.for_agent.partition("This forbids")[0] if advice.for_user else ""


def record(project, **arguments):
    return project.workspace().writer("agent", "s").record(RecordArguments(**arguments)).entry
