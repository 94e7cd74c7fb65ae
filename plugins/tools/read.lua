local output = require("tools.output")
local seen = require("tools.seen")

---@param image smith.FileImage
---@return table
local function show_image(image)
  local text = ("Image, %dx%d."):format(image.source_width, image.source_height)
  if image.width ~= image.source_width then
    text = ("%s Shown at %dx%d."):format(text, image.width, image.height)
  end
  local picture = { type = "image", data = image.data, mime_type = image.mime_type }
  return { content = { { type = "text", text = text }, picture } }
end

---@param page smith.FilePage
---@param first integer
---@return string
local function show_text(page, first)
  local notes, last = {}, first + page.lines - 1
  if page.cut then
    local note = "Line %d is cut at %d bytes. For the rest, use bash: sed -n %dp FILE | tail -c +%d | head -c %d."
    notes[1] = note:format(first, #page.text, first, #page.text + 1, output.MAX_BYTES)
  end
  if page.more then
    local whole = page.total_lines or ("a file of %d MiB"):format(math.floor(page.size / 2 ^ 20))
    notes[#notes + 1] = ("Lines %d-%d of %s. Use offset=%d to continue."):format(first, last, whole, last + 1)
  end
  if page.lossy then
    notes[#notes + 1] = "The file is not UTF-8; bytes that cannot be shown appear as �. "
      .. "Edit only the text between them."
  end
  return output.with_notes(page.text, notes)
end

---@param smith smith
return function(smith)
  smith.register_tool {
    name = "read",
    description = "Read a text file (up to 2000 lines or 50 KB at a time) or an image.",
    parameters = {
      type = "object",
      properties = {
        path = { type = "string" },
        offset = { type = "integer", description = "First line, from 1" },
        limit = { type = "integer", description = "Most lines" },
      },
      required = { "path" },
    },
    read_only = true,
    execute = function(args)
      local page, err = smith.fs.read_page(args.path, {
        offset = args.offset,
        limit = math.min(args.limit or output.MAX_LINES, output.MAX_LINES),
      })
      if not page then
        return require("tools.missing").retry(smith, "read", args, err)
      end
      local first = math.max(args.offset or 1, 1)
      if not page.image and page.lines == 0 and first > 1 then
        local length = output.count(page.total_lines or 0, "line")
        return nil, ("offset %d is past the end of %s, which has %s"):format(first, args.path, length)
      end
      if page.hash then
        seen.set(smith, page.path, page.hash)
      end
      if page.image then
        return show_image(page.image)
      end
      local content = page.lines == 0 and "[The file is empty.]" or show_text(page, first)
      return { content = content, details = { lines = page.lines } }
    end,
    render_result = function(result, options)
      local lines = not result.is_error and result.details and result.details.lines
      if not lines then
        return nil
      end
      local args = options.args or {}
      local summary = output.count(lines, "line")
      return { type = "code", text = result.content, path = args.path, start = args.offset or 1, summary = summary }
    end,
  }
end
