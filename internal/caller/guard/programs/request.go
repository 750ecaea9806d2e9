package programs

import (
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/text/lazy"
)

// request judges an HTTP request. It takes the flags that give the method, and then those that give a body.
func (j *judgement) request(m match, result string) bool {
	methodFlags, bodyFlags, _ := strings.Cut(result, " ")
	method, address, body := "", "", texts(j.source(m, bodyFlags))
	for _, value := range j.source(m, methodFlags) {
		method = strings.ToUpper(value.Text)
	}
	for _, word := range texts(j.source(m, "--url|-Uri|rest")) {
		switch {
		case address == "" && inSet("@methods", word):
			method = strings.ToUpper(word)
		case address == "" || strings.Contains(word, "://") && !strings.Contains(address, "://"):
			address = j.resolve(word)
		default:
			body = append(body, word)
		}
	}
	for i, part := range body {
		if _, file, found := strings.Cut(part, "@"); found && !strings.ContainsAny(part, " {") {
			content, _ := j.read(file) // A body that cannot be read shows no mutation.
			body[i] = string(content)
		}
	}
	if j.Stdin != nil {
		body = append(body, j.Stdin.Text)
	}
	shown, _, _ := strings.Cut(withoutSecrets(address), "?")
	if _, rest, isURL := strings.Cut(shown, "://"); isURL {
		shown = rest
	}
	if shown == "" {
		shown = "an address from elsewhere"
	}
	last := shown[strings.LastIndexAny(shown, "/.:")+1:]
	overridden := slices.ContainsFunc(j.words, func(word Arg) bool { return inSet("@delete-overrides", word.Text) })
	posts := method != "GET" && method != "HEAD" && (method != "" || len(body) > 0)
	statements := statementsSent(body)
	switch mutation := destructiveMutation(strings.Join(body, " ")); {
	case method == "DELETE" || overridden:
		j.ask(m, "Sends DELETE to "+shown, shown)
	case mutation != "":
		j.ask(m, "Sends the mutation "+mutation+" to "+shown, shown)
	case len(statements) > 0:
		j.ask(m, statements[0].sentence+" through "+shown, shown, statements[0].thing)
	case posts && strings.Contains(shown, "/") && slices.ContainsFunc(wordParts(last), func(word string) bool { return inSet("@verbs", word) }):
		j.ask(m, "Sends a request to "+shown, shown)
	default:
		return false
	}
	if j.place == "" {
		j.finding.Target = strings.TrimPrefix(j.finding.Target, j.name+"/")
	}
	return true
}

// statementsSent reads a body that is SQL, or JSON with SQL under a key such as "query".
func statementsSent(body []string) []loss {
	reader := sqlReader{dialect: "other"}
	for _, part := range body {
		tokens := statement(tokenize(part, "code"))
		if inSet("@sql-starts", tokens.word(0)) && tokens.word(1) != "" {
			reader.read(part)
		}
		for at := 2; at < len(tokens); at++ {
			if tokens[at].kind == stringToken && inSet("@sql-keys", tokens[at-2].text) && !strings.Contains(tokens[at].text, "{") {
				reader.read(tokens[at].text)
			}
		}
	}
	return reader.losses
}

var graphQLToken = lazy.Regexp(`[{}()]|[\w$[:^ascii:]]+`)

// destructiveMutation finds a field such as volumeDelete or delete_users in a GraphQL mutation, outside its arguments.
func destructiveMutation(body string) string {
	_, rest, found := strings.Cut(body, "mutation")
	if !found {
		return ""
	}
	rest = strings.NewReplacer(`\n`, " ", `\t`, " ").Replace(rest)
	braces, brackets := 0, 0
	for _, token := range graphQLToken().FindAllString(rest, -1) {
		switch token {
		case "{":
			braces++
		case "}":
			if braces--; braces == 0 {
				return ""
			}
		case "(":
			brackets++
		case ")":
			brackets--
		default:
			if braces == 1 && brackets == 0 && inSet("@mutations", token) {
				return token
			}
		}
	}
	return ""
}
