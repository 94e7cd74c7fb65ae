-- The fetch tool: a web page as Markdown. smith.http checks each host against the
-- policy, those of redirects too.

local TIMEOUT_SECONDS = 30
-- As much as any other tool shows the model.
local PAGE_BYTES = 50 * 1024

-- A page is untrusted, so it is converted under limits on time and memory.
local CONVERT = "local page = ...; return (assert(smith.html.to_markdown(page.html, page.url)))"

---@param smith smith
---@param response smith.HTTPResponse
---@param raw boolean?
---@return string? text
---@return string? err
local function readable(smith, response, raw)
  local kind, body = (response.headers["content-type"] or ""):lower():match("^[^;]*"), response.body
  local textual = kind == "" or kind:find("^text/") or kind:find("json") or kind:find("xml")
    or kind:find("script") or kind:find("[yt][ao]ml")
  if body:find("\0", 1, true) or not textual and kind ~= "application/octet-stream" then
    return nil, ("%s is not text (%s); download it with bash"):format(response.url, kind)
  elseif raw or not kind:find("html") then
    return body
  end
  local markdown, err = smith.run_script { source = CONVERT, input = { html = body, url = response.url } }
  if not markdown then
    return ("[This is the page's HTML, which could not be turned into Markdown: %s]\n%s"):format(err, body)
  end
  return markdown:find("%S") and markdown or "(The page has no text. It may need JavaScript; raw shows its HTML.)"
end

---Moves a place in a text back to the start of its character.
---@param text string
---@param offset integer bytes from the start
---@return integer
local function boundary(text, offset)
  while offset > 0 and text:sub(offset + 1, offset + 1):find("[\128-\191]") do
    offset = offset - 1
  end
  return offset
end

---@param text string
---@param offset integer
---@return string
local function page(text, offset)
  if offset >= #text then
    return ("(Nothing at offset %d: the text has %d bytes.)"):format(offset, #text)
  end
  local first, last = boundary(text, offset), boundary(text, offset + PAGE_BYTES)
  local note = "\n\n[%d of %d bytes. Call again with offset %d for more]"
  local more = last < #text and note:format(last - first, #text, last)
  return text:sub(first + 1, last) .. (more or "")
end

---@param smith smith
return function(smith)
  smith.register_tool {
    name = "fetch",
    description = "Fetch a web page or URL, and return it as Markdown. The user is asked for each new host.",
    exposure = "deferred",
    read_only = true,
    parameters = {
      type = "object",
      properties = {
        url = { type = "string" },
        offset = { type = "integer", minimum = 0, description = "Bytes to skip" },
        raw = { type = "boolean", description = "Leave HTML as it is" },
      },
      required = { "url" },
    },
    execute = function(args)
      local response, err = smith.http {
        url = args.url,
        headers = { Accept = "text/markdown, text/html;q=0.9, */*;q=0.8", ["User-Agent"] = "smith" },
        timeout = TIMEOUT_SECONDS,
        text = true,
      }
      if not response then
        return nil, err
      end
      local text, problem = readable(smith, response, args.raw)
      local failed = response.status >= 400
      local status = failed and ("[HTTP status %d]\n"):format(response.status) or ""
      local moved = response.url ~= args.url and ("[From %s]\n"):format(response.url) or ""
      return {
        content = status .. moved .. (text and page(text, args.offset or 0) or problem),
        is_error = failed or not text,
        details = { url = response.url, status = response.status },
      }
    end,
    render_call = function(args)
      return tostring(args.url or "")
    end,
  }
end
