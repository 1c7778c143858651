// Historian's plugin for OpenCode. `historian init` writes this file, and `historian uninstall` removes it.
import { execFile, execFileSync, spawn } from "node:child_process"
import { existsSync, writeSync } from "node:fs"
import { createInterface } from "node:readline"

const INSTALLED = {}
const BEFORE = /^(bash$|historian_)/
const AFTER = /^(bash|write|edit|apply_patch|question)$/
const TOAST_MS = 15_000
const SERVER_MS = 120_000 // on a busy machine, the default can leave a session without the tools
const PIPE_MS = 30_000
const COMMIT_WAIT_MS = 7000 // as the hooks wait for any other judge
const MOST_BEFORE_EXIT = 20
const JUDGE = "historian-judge"
const SMALL = ["gemini-flash", "gpt-nano", "claude-haiku"] // OpenCode's own order

// Nothing here may fail the agent's work, and a Historian that is gone costs it nothing.
const quietly = (handler) => async (input, output) => {
  try {
    return await handler(input, output)
  } catch {}
}

// What Historian answers to a message.
const exchange = async (command, message, options) => {
  const printed = await new Promise((resolve) => {
    const child = execFile("/bin/sh", ["-c", command], options, (_error, stdout) => resolve(stdout))
    child.stdin.on("error", () => {}).end(message)
  })
  return JSON.parse(printed || "{}")
}

// The user's `small_model`, or else the one that OpenCode would take, which it does not tell a plugin.
const smallModel = (providers, configured, { providerID, modelID }) => {
  const modelsOf = (id) => providers.find((provider) => provider.id === id)?.models ?? {}
  if (configured) {
    const [provider, ...name] = configured.split("/")
    const model = modelsOf(provider)[name.join("/")]
    const isDear = configured === `${providerID}/${modelID}` && !SMALL.includes(model?.family)
    return isDear ? undefined : model
  }
  if (/^(azure|amazon-bedrock)/.test(providerID)) return // what is available depends on deployment and region
  const families = providerID.startsWith("opencode")
    ? ["gpt-nano"]
    : [...(providerID.startsWith("github-copilot") ? ["gpt-mini"] : []), ...SMALL]
  const age = (model) => `${model.release_date} ${model.id}`
  const newest = Object.values(modelsOf(providerID)).sort((a, b) => (age(a) < age(b) ? 1 : -1))
  return families.flatMap((family) => newest.filter((model) => model.family === family))[0]
}

// A second OpenCode, with no tools, plugins, servers or stored session. A session inside the user's own
// would show its errors as toasts, play the "done" sound, and be cancelled when `opencode run` ends.
const startReading = ({ system, schema, effort, maxTokens }, model, config, directory, signal) => {
  const format = `Answer only with JSON that fits this schema: ${JSON.stringify(schema)}`
  const prompt = [...system.map(({ text }) => text), format].join("\n\n")
  const settings = {
    agent: { [JUDGE]: { mode: "primary", prompt, permission: { "*": "deny" } } },
    provider: { [model.providerID]: config.provider?.[model.providerID] }, // another plugin may have set it
    mcp: Object.fromEntries(Object.keys(config.mcp ?? {}).map((name) => [name, { enabled: false }])),
    share: "disabled",
    snapshot: false,
    compaction: { auto: false },
  }
  const env = {
    ...process.env,
    PWD: directory,
    OPENCODE_DB: ":memory:",
    OPENCODE_CONFIG_CONTENT: JSON.stringify(settings),
    OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX: String(maxTokens),
  }
  const words = ["run", "--pure", "--format=json", `--agent=${JUDGE}`, `--title=${JUDGE}`]
  words.push(`--model=${model.providerID}/${model.id}`, ...(model.variants?.[effort] ? [`--variant=${effort}`] : []))
  const stdio = ["pipe", "pipe", "ignore"]
  return spawn(process.execPath, words, { cwd: directory, env, stdio, signal, killSignal: "SIGKILL" })
}

// One step's result and cost, as the sidecar expects them.
const complete = (request, model, config, directory, closed) =>
  new Promise((resolve) => {
    const child = startReading(request, model, config, directory, closed)
    const timer = setTimeout(() => fail("timeout"), request.timeoutMs)
    const finish = (answer) => {
      clearTimeout(timer)
      child.kill("SIGKILL") // a further step would be paid for, and not counted
      resolve(answer)
    }
    const fail = (reason, status) => finish({ result: { isAnswered: false, reason, status } })
    let text = ""
    const take = (line) => {
      const { type, part, error } = JSON.parse(line)
      if (type === "text") text += part.text
      if (type === "error") fail(error.name, error.name === "ContextOverflowError" ? 413 : error.data?.statusCode)
      if (type !== "step_finish") return
      const { input, output, reasoning, cache } = part.tokens
      const usage = {
        input_tokens: input,
        output_tokens: output + reasoning,
        cache_creation_input_tokens: cache.write,
        cache_read_input_tokens: cache.read,
      }
      finish({ result: { isAnswered: true, text, usage }, cost: part.cost })
    }
    createInterface({ input: child.stdout }).on("line", quietly(take))
    child.on("error", () => fail("OpenCode did not start")).on("close", () => fail("OpenCode gave no answer"))
    child.stdin.on("error", () => {}).end(request.prompt)
  })

// The `client` judge: carries requests from the sidecar to the small model, and the answers back.
// What is asked, when, and at what cost is all up to the sidecar.
const makeJudge = ({ client, directory, headless, toast }) => {
  const canStart = process.versions.bun && /\/\.?opencode[^/]*$/.test(process.execPath) // not if it is embedded
  const closing = new AbortController()
  const models = new Map() // by session
  let config = {}
  let reading = Promise.resolve()
  let retry

  const pipe = (session, { id, cost }, message, timeout = PIPE_MS) => {
    const model = { id, price: [cost?.input ?? 0, cost?.output ?? 0] }
    const known = { client: "opencode", session, cwd: directory, attended: !headless, model }
    return exchange(INSTALLED.pipe, JSON.stringify({ ...known, ...message }), { cwd: directory, timeout })
  }

  const drain = async (session) => {
    const model = models.get(session)
    let answer
    for (let count = 0; model && !closing.signal.aborted; count++) {
      const last = headless && count >= MOST_BEFORE_EXIT
      const { lines, again, request } = await pipe(session, model, { op: "next", answer, last })
      toast(lines?.join("\n"))
      if (again && !headless) {
        clearTimeout(retry)
        retry = setTimeout(() => read(session), again)
      }
      if (!request) return
      const declined = { result: { isAnswered: false, reason: "refused by the client" } }
      const asked = request.complete && complete(request.complete, model, config, directory, closing.signal)
      answer = { ticket: request.ticket, ...((await asked?.catch(() => {})) ?? declined) }
    }
  }

  // Whatever is not answered stays in the sidecar's queue.
  const read = (session) => (reading = reading.then(quietly(() => drain(session))))

  return {
    read,
    reads: (session) => models.has(session),
    configure: (resolved) => (config = resolved),

    chooseModel: quietly(async (session, main) => {
      if (!(INSTALLED.pipe && canStart)) return
      const { data } = await client.config.providers()
      const model = smallModel(data?.providers ?? [], config.small_model, main)
      model ? models.set(session, model) : models.delete(session)
    }),

    beforeCommit: quietly(async (session, command) => {
      if (!(models.has(session) && command?.includes("commit"))) return
      const waited = new Promise((resolve) => setTimeout(resolve, COMMIT_WAIT_MS).unref())
      const { wait } = await pipe(session, models.get(session), { op: "commit", command }, COMMIT_WAIT_MS)
      if (wait) await Promise.race([read(session), waited])
    }),

    // A person who quits is not kept waiting.
    close: async () => {
      if (headless) await reading
      clearTimeout(retry)
      closing.abort()
    },
  }
}

export const Historian = async ({ client, directory }) => {
  if (!existsSync(INSTALLED.server[0])) return {}
  const headless = process.argv.slice(2).some((word) => word === "run" || word === "github")
  const sessions = new Map()
  const parents = new Map()
  const farewells = new Set()

  const toast = (message) => {
    if (message) client.tui.showToast({ body: { message, variant: "info", duration: TOAST_MS } }).catch(() => {})
  }
  const judge = makeJudge({ client, directory, headless, toast })
  const rootOf = (id) => (parents.has(id) ? rootOf(parents.get(id)) : id)

  // The heartbeat tells the sidecar that the session's turns will be read.
  const options = (id) => {
    const heartbeat = judge.reads(id) ? { [INSTALLED.heartbeat]: id } : {}
    return { cwd: directory, timeout: 10_000, encoding: "utf8", env: { ...process.env, ...heartbeat } }
  }

  const payload = (hook, id, fields) => {
    const sessionID = rootOf(id)
    return JSON.stringify({ hook, sessionID, subagent: sessionID !== id, attended: !headless, ...fields })
  }

  const send = async (hook, id, fields) => {
    const reply = await exchange(INSTALLED.hook, payload(hook, id, fields), options(id))
    toast(reply.notice)
    return reply
  }

  // For when OpenCode is about to exit, and would not wait.
  const sendAtExit = (hook, id, fields) =>
    execFileSync("/bin/sh", ["-c", INSTALLED.hook], { ...options(id), input: payload(hook, id, fields) })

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
      if (judge.reads(id)) return judge.read(id) // `dispose` waits for it, and then ends the session
      sessions.delete(id)
      return endSession(id)
    }
    const { question } = await send("session.idle", id, { ...fields, attended: !session.failed })
    judge.read(id)
    if (!question || session.working) return
    session.question = question
    const { agent, model } = session
    await client.session.promptAsync({ path: { id }, body: { agent, model, parts: [{ type: "text", text: question }] } })
  }

  return {
    config: quietly((config) => {
      judge.configure(config)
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
      await judge.chooseModel(sessionID, model)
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
      if (input.tool === "bash") await judge.beforeCommit(rootOf(input.sessionID), output.args?.command)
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

    dispose: quietly(async () => {
      await judge.close()
      for (const id of sessions.keys()) endSession(id)
    }),
  }
}
