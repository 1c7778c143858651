// Historian's plugin for OpenCode. `historian init` writes this file, and `historian uninstall` removes it.
import { execFile, execFileSync } from "node:child_process"
import { existsSync, writeSync } from "node:fs"

const INSTALLED = {}
const BEFORE = /^(bash$|historian_)/
const AFTER = /^(bash|write|edit|apply_patch|question)$/
const TOAST_MS = 15_000
const TOAST_DELAY_MS = 1000 // one that comes while a session's screen opens is partly hidden by the prompt
const SERVER_MS = 120_000 // on a busy machine, the default can leave a session without the tools

// Nothing here may fail the agent's work, and a Historian that is gone costs it nothing.
const quietly = (handler) => async (input, output) => {
  try {
    return await handler(input, output)
  } catch {}
}

export const Historian = async ({ client, directory }) => {
  if (INSTALLED.server[0].startsWith("/") && !existsSync(INSTALLED.server[0])) return {}
  const headless = process.argv.slice(2).some((word) => word === "run" || word === "github")
  const shell = ["/bin/sh", ["-c", INSTALLED.hook]]
  const options = { cwd: directory, timeout: 10_000, encoding: "utf8" }
  const sessions = new Map()
  const parents = new Map()
  const farewells = new Set()

  const payload = (hook, id, fields) => {
    let sessionID = id
    while (parents.has(sessionID)) sessionID = parents.get(sessionID)
    return JSON.stringify({ hook, sessionID, subagent: sessionID !== id, attended: !headless, ...fields })
  }

  const send = async (hook, id, fields) => {
    const printed = await new Promise((resolve) => {
      const child = execFile(...shell, options, (_error, stdout) => resolve(stdout))
      child.stdin.on("error", () => {}).end(payload(hook, id, fields))
    })
    const reply = JSON.parse(printed || "{}")
    if (reply.notice) {
      const body = { message: reply.notice, variant: "info", duration: TOAST_MS }
      setTimeout(quietly(() => client.tui.showToast({ body })), TOAST_DELAY_MS).unref()
    }
    return reply
  }

  // For when OpenCode is about to exit, and would not wait.
  const sendAtExit = (hook, id, fields) => execFileSync(...shell, { ...options, input: payload(hook, id, fields) })

  // No toast can show any more.
  const endSession = (id) => {
    const { notice } = JSON.parse(sendAtExit("dispose", id) || "{}")
    if (notice && !farewells.has(notice)) writeSync(2, `${notice}\n`)
    farewells.add(notice)
  }

  const endTurn = async (id, session) => {
    session.working = false
    const fields = { text: session.said, continued: session.asked }
    if (headless) {
      sendAtExit("session.idle", id, fields)
      sessions.delete(id)
      return endSession(id)
    }
    const { question } = await send("session.idle", id, { ...fields, attended: !session.failed })
    if (!question || session.working) return
    session.question = question
    const { agent, model } = session
    await client.session.promptAsync({ path: { id }, body: { agent, model, parts: [{ type: "text", text: question }] } })
  }

  return {
    config: quietly((config) => {
      config.mcp = { historian: { type: "local", command: INSTALLED.server, timeout: SERVER_MS }, ...config.mcp }
      config.command = { historian: INSTALLED.command, ...config.command }
    }),

    "chat.message": quietly(async ({ sessionID }, { message, parts }) => {
      if (parents.has(sessionID)) return
      const known = sessions.get(sessionID)
      const text = parts.flatMap((part) => (part.type === "text" && !part.synthetic ? part.text : [])).join("\n")
      const { agent, model } = message
      const session = { briefing: known?.briefing, agent, model, working: true, asked: text === known?.question, said: "" }
      sessions.set(sessionID, session)
      if (!known) session.briefing = (await send("session.created", sessionID)).context
      if (session.asked) return
      const { context } = await send("chat.message", sessionID, { text })
      if (!context) return
      // Parts are ordered by id.
      const id = `${parts.at(-1).id ?? `prt_${message.id}`}h`
      parts.push({ id, sessionID, messageID: message.id, type: "text", text: context, synthetic: true })
    }),

    "experimental.chat.system.transform": quietly(({ sessionID }, { system }) => {
      const briefing = sessions.get(sessionID)?.briefing
      if (briefing) system.push(briefing)
    }),

    "experimental.text.complete": quietly(async ({ sessionID }, { text }) => {
      if (sessions.has(sessionID)) sessions.get(sessionID).said = text
      await send("experimental.text.complete", sessionID, { text })
    }),

    "tool.execute.before": async (input, output) => {
      const reply = await quietly(
        ({ tool, sessionID }, { args }) => BEFORE.test(tool) && send("tool.execute.before", sessionID, { tool, args }),
      )(input, output)
      if (reply?.question) throw new Error(reply.question)
    },

    "tool.execute.after": quietly(async ({ tool, sessionID, args }, result) => {
      if (!AFTER.test(tool)) return
      const { exit, answers } = result.metadata ?? {}
      const { context } = await send("tool.execute.after", sessionID, { tool, args, output: result.output, exit, answers })
      if (context) result.output += `\n\n${context}`
    }),

    event: quietly(async ({ event: { type, properties } }) => {
      const session = sessions.get(properties.sessionID)
      if (type === "session.created" && properties.info.parentID) parents.set(properties.info.id, properties.info.parentID)
      if (type === "session.error" && session) session.failed = true
      if (type === "session.idle" && session?.working) await endTurn(properties.sessionID, session)
    }),

    dispose: quietly(() => [...sessions.keys()].forEach(endSession)),
  }
}
