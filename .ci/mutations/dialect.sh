tests=(./dialect)
mutate 'a wording contradicts a status' dialect/categories.go '(firm == "" || slices.Contains(w.narrows, firm) && e.status != 401)' 'true'
mutate 'a line may have any number of fields' dialect/parse.go 'case tooWide(text):' 'case false:'
mutate 'a read error is swallowed' dialect/reader.go 'r.failed = err' ''
mutate 'a layout takes any string' dialect/layout.go '!plain && (!gjson.ValidBytes(quoted) || !utf8.Valid(quoted))' '!plain && !utf8.Valid(quoted)'

tests=(./dialect)
mutate 'a mention is expanded' dialect/mention.go '!in.Mentions && mayHaveMention(in.Text)' 'false'
mutate 'any text loses its zero-width spaces' dialect/mention.go 'if !commandStart.MatchString(sent) {' 'if false {'
mutate 'always widens a glob' dialect/always.go 'return widensAGlob(rule, call.Tool.Command)' 'return false'
mutate 'always opens a folder outside' dialect/always.go '; outside != nil {' '; false {'
mutate 'a question is only once' dialect/always.go ' && tool != questionTool' ''
mutate "a prompt's hook has ten minutes" dialect/hookevents.go 'if event == onPrompt {' 'if false {'
mutate 'a failing Stop hook denies' dialect/hook.go ' || !guards(request.Event)' ''
