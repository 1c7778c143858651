// Builds nodes from the trees that markdown.py makes of imported documents.

const MARKDOWN_TAGS = new Set("a blockquote br code em hr li ol p pre s span strong table tbody td th thead tr ul".split(" "));
const MARKDOWN_HEADINGS = { h1: "h2", h2: "h2", h3: "h3", h4: "h4", h5: "h4", h6: "h4" };

function markdownNode(node) {
  if (typeof node === "string") return node;
  const [tag, { href, entry, start }, ...children] = node;
  const link = entry ? { href: entryAddress(entry) } : /^(https?:\/\/|mailto:)/i.test(href) && { href, rel: "noreferrer", target: "_blank" };
  return h(MARKDOWN_HEADINGS[tag] ?? (MARKDOWN_TAGS.has(tag) ? tag : "span"), link, { start }, children.map(markdownNode));
}

const markdown = (nodes) => h("div.markdown", nodes.map(markdownNode));
