// Historian's mod for Claude Code: it carries requests from the sidecar to the client's own small model,
// and the answers back. What is asked, when, and at what cost is all up to the sidecar.
// `historian init` writes this file, and `historian config judge agent` removes it.

const PIPE = __PIPE__
const PLAN = __PLAN__
const COMMIT_WAIT_MS = 7000 // as the hooks wait for any other judge
const POLL_MS = 50
const WATCH_MS = 250
const MOST_BEFORE_EXIT = 20

const busy = { quick: false, live: false, past: false }
let watched // a file that the sidecar makes when someone is waiting for the model
let interactive = false
let cutAt

async function pipe($, message, timeoutMs = 30000) {
  const { context, promptCache, rateLimits } = await $.session.usage()
  const known = { session: await $.session.id(), attended: interactive, context, promptCache, rateLimits }
  const stdin = JSON.stringify({ ...known, cwd: await $.session.cwd(), ...message })
  const { stdout } = await $.process.run(PIPE, { stdin, cwd: await $.session.root(), timeoutMs })
  return JSON.parse(stdout || '{}')
}

async function ask($, { ticket, fork, complete }) {
  const cost = async () => (await $.session.usage()).cost?.usd ?? 0
  const before = await cost()
  try {
    const result = fork ? await $.model.fork(fork) : await $.model.complete(complete)
    return { ticket, result, cost: (await cost()) - before }
  } catch {
    return { ticket, result: { isAnswered: false, reason: 'refused by the client' } }
  }
}

// Returns the lines to show, which an interactive session has already been shown.
async function drain($, lane) {
  while (busy[lane]) await $.clock.sleep(POLL_MS)
  busy[lane] = true
  const lines = []
  try {
    let answer
    for (let count = 0; ; count++) {
      const last = lane === 'live' && !interactive && count >= MOST_BEFORE_EXIT
      const reply = await pipe($, { op: 'next', lane, answer, last, cutAt, watching: interactive })
      for (const line of reply.lines ?? []) interactive ? $.ui.log(line) : lines.push(line)
      watched = reply.watch ?? watched
      if (lane === 'past') $.ui.status(reply.status || undefined)
      if (reply.again && interactive) later($, lane, reply.again)
      if (!reply.request) break
      answer = await ask($, reply.request)
    }
  } catch {
    // Whatever was not answered is still in the sidecar's queue.
  } finally {
    busy[lane] = false
  }
  return lines
}

// From a timer, the work holds nothing up, and Esc does not end it.
function later($, lane, milliseconds = 0) {
  $.clock.after(milliseconds, () => drain($, lane))
}

function watch($) {
  return $.clock.every(WATCH_MS, async () => {
    if (watched && !busy.quick && (await $.fs.exists(watched).catch(() => false))) await drain($, 'quick')
  })
}

// The settings hooks inherit this, and so tell the sidecar that the session's turns will be read.
async function heartbeat($) {
  await $.env.set('HISTORIAN_MOD_SESSION', await $.session.id())
}

async function beforeCommit($, command, callId) {
  const deadline = (await $.clock.now()) + COMMIT_WAIT_MS
  const { wait } = await pipe($, { op: 'commit', command, callId }, COMMIT_WAIT_MS)
  let done = !wait
  if (wait) $.clock.after(0, () => drain($, 'live').then(() => { done = true }))
  while (!done && (await $.clock.now()) < deadline) await $.clock.sleep(POLL_MS)
}

export function register(on) {
  on('session.start', async ($, e, next) => {
    interactive = e.isInteractive
    await heartbeat($)
    await $.command.register({
      name: 'historian-catch-up',
      description: "Have Historian read this repository's past sessions and commits",
      argumentHint: '[estimate | stop | DOLLARS]',
    })
    if (interactive) later($, 'live', 2000)
    if (interactive) watch($)
    return next(e)
  })

  on('prompt.submit', async ($, e, next) => {
    await heartbeat($) // `/clear` changes the id
    return next(e)
  })

  on('tool.call', { tool: 'Bash' }, async ($, e, next) => {
    if (e.command?.includes('commit')) await beforeCommit($, e.command, e.tool_use_id).catch(() => {})
    return next(e)
  })

  on('turn.complete', async ($, e, next) => {
    if (!e.agentId && e.reason !== 'answer') cutAt = await $.clock.now() // no hook reports Esc or an error
    // Under `-p` the client exits without waiting for a timer.
    if (!e.agentId) interactive ? later($, 'live') : await drain($, 'live')
    return next(e)
  })

  on('command.run', { command: 'historian-catch-up' }, async ($, e) => {
    $.ui.status('looking for past sessions and commits')
    const options = { cwd: await $.session.root(), timeoutMs: 600000 }
    const failed = { exitCode: 1, stdout: '', stderr: 'It did not finish. `historian catch-up` shows why.' }
    const planned = await $.process.run([...PLAN, `--plan=${e.args}`], options).catch(() => failed)
    $.ui.status(undefined)
    const lines = [(planned.stdout + planned.stderr).trim().replace(/^historian: /, '')]
    if (!planned.exitCode && !busy.past) interactive ? later($, 'past') : lines.push(...(await drain($, 'past')))
    return { text: lines.join('\n'), isTextDisplayOnly: true, exitCode: Number(planned.exitCode === 1) }
  })
}
