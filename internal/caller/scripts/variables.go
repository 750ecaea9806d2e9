package scripts

import (
	"cmp"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/yesonce/yesonce/internal/text/lazy"
	"github.com/yesonce/yesonce/internal/text/redact"
)

// use is what a line does with a variable.
type use int

const (
	asValue   use = iota + 1
	asCommand     // so it is shown even under a credential's name
)

// shellsOwn are set by the shell or by `run` itself, so this process's values say nothing.
var shellsOwn = strings.Fields(`_ BASH BASH_* BASHPID EPOCH* EUID FUNCNAME IFS LINENO OLDPWD OPTARG OPTIND OSTYPE PIPESTATUS PPID PS[1-4] PWD
	RANDOM REPLY SECONDS SHLVL SRANDOM UID YESONCE_ACTION_ID`)

// perRun differ when a job is retried, or moves to another runner. The commit and the branch are not among them.
var perRun = strings.Fields(`PATH HOSTNAME TMPDIR TMP TEMP TERM COLUMNS LINES SSH_AUTH_SOCK SSH_AGENT_PID
	GITHUB_RUN_* GITHUB_JOB GITHUB_ACTION GITHUB_ACTION_PATH GITHUB_ENV GITHUB_OUTPUT GITHUB_PATH GITHUB_STATE GITHUB_STEP_SUMMARY
	GITHUB_EVENT_PATH GITHUB_TRIGGERING_ACTOR RUNNER_NAME RUNNER_TEMP RUNNER_TRACKING_ID RUNNER_DEBUG ACTIONS_*
	CI_JOB_* CI_RUNNER_* CI_CONCURRENT_* CI_PIPELINE_ID CI_PIPELINE_IID CI_PIPELINE_URL CI_PIPELINE_CREATED_AT CI_PIPELINE_NUMBER
	BUILD_ID BUILD_NUMBER BUILD_TAG BUILD_URL BUILD_DISPLAY_NAME EXECUTOR_NUMBER NODE_NAME NODE_LABELS
	CIRCLE_BUILD_* CIRCLE_WORKFLOW_* CIRCLE_NODE_INDEX CIRCLE_PREVIOUS_BUILD_NUM
	BUILDKITE_AGENT_* BUILDKITE_BUILD_ID BUILDKITE_BUILD_NUMBER BUILDKITE_BUILD_URL BUILDKITE_JOB_ID BUILDKITE_RETRY_COUNT
	BUILD_BUILDID BUILD_BUILDNUMBER BUILD_BUILDURI SYSTEM_JOBID SYSTEM_*ATTEMPT AGENT_ID AGENT_NAME AGENT_MACHINENAME AGENT_TEMPDIRECTORY
	BITBUCKET_BUILD_NUMBER BITBUCKET_PIPELINE_UUID BITBUCKET_STEP_* TRAVIS_BUILD_ID TRAVIS_BUILD_NUMBER TRAVIS_JOB_*
	CODEBUILD_BUILD_ID CODEBUILD_BUILD_ARN CODEBUILD_BUILD_NUMBER CODEBUILD_START_TIME DRONE_BUILD_NUMBER DRONE_BUILD_LINK`)

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

// variable says what a reviewer must know of a variable that is read, or "" if nothing.
func (l *look) variable(name string) string {
	value, set := os.LookupEnv(name)
	_, assigned := l.assigned[name]
	switch {
	case matches(shellsOwn, name), slices.Contains(l.replaced, name), !set && assigned:
		return ""
	case matches(perRun, name):
		return "differs from run to run, and is not compared"
	case matches(l.line.Ignored, name):
		return "is left out by --ignore-env, and is not compared"
	}
	shown := redact.Variable(name, value)
	if l.read[name] == asCommand {
		shown = redact.Credentials(value)
	}
	const maxShownBytes = 2 << 10
	switch {
	case shown == redact.Mask && value != redact.Mask:
		return "is " + redact.Mask + ", a credential that is not compared"
	case set:
		return "is " + strings.TrimSuffix(bounded(strconv.Quote(shown), maxShownBytes), "\n")
	case l.line.MoreVariables:
		return ""
	}
	return "is not set"
}

var settingLine = lazy.Regexp(`(?m)^((?:export )?(\w+)=)("[^"$` + "`" + `]*"|'[^']*'|[^\s;&|<>$` + "`" + `'"]*)(\r?)$`)

// withoutCredentials shows a file of variables as the variables themselves are, so that rotating one voids nothing.
func withoutCredentials(text string) string {
	return settingLine().ReplaceAllStringFunc(text, func(line string) string {
		parts := settingLine().FindStringSubmatch(line)
		value := strings.Trim(parts[3], `"'`)
		if shown := redact.Variable(parts[2], value); shown != value && value != "" {
			return parts[1] + strings.Replace(parts[3], value, shown, 1)
		}
		return line
	})
}

// value is what a variable holds at this point, as far as can be told.
func (l *look) value(at place, name string) string {
	switch name {
	case "0", "BASH_SOURCE":
		return at.script
	case "PWD":
		return at.dir
	}
	if value, assigned := l.assigned[name]; assigned {
		return value
	}
	return os.Getenv(name)
}

func (l *look) note(name string, how use) {
	if syntax.ValidName(name) {
		l.read[name] = max(l.read[name], how)
	}
}

func (l *look) noteParameter(at place, parameter *syntax.ParamExp) {
	if parameter.Param == nil {
		return
	}
	if l.note(parameter.Param.Value, asValue); parameter.Excl {
		l.note(l.value(at, parameter.Param.Value), asValue)
	}
}

// noteArithmetic finds the variables that are read without a $.
func (l *look) noteArithmetic(expression syntax.Node) {
	syntax.Walk(expression, func(node syntax.Node) bool {
		if word, ok := node.(*syntax.Word); ok {
			l.note(word.Lit(), asValue)
			return false
		}
		return true
	})
}

// noteCommandWords finds the variables that are themselves a command, or name what one destroys or connects to.
func (l *look) noteCommandWords(call *syntax.CallExpr, argv []string) {
	words := call.Args[:1]
	if program := programOf(argv[0]); program == "eval" || program == "rm" || program == "ssh" || shells().MatchString(program) && slices.Contains(argv, "-c") {
		words = call.Args
	}
	for _, word := range words {
		parts := word.Parts
		if quoted, ok := parts[0].(*syntax.DblQuoted); ok && len(parts) == 1 {
			parts = quoted.Parts
		}
		if len(parts) == 1 {
			if parameter, ok := parts[0].(*syntax.ParamExp); ok && parameter.Param != nil {
				l.note(parameter.Param.Value, asCommand)
			}
		}
	}
}

var (
	// readInCode covers os.environ["A"], os.getenv("A"), process.env.A, ENV.fetch("A"), $ENV{A}, Deno.env.get("A") and $env:A.
	readInCode = lazy.Regexp(`(?:\benviron(?:\.get|\.pop|\.setdefault)?|\b(?i:getenv)|\b(?:process|Deno|Bun|meta)\.env(?:\.get)?|(?:\b|_)ENV(?:\.fetch)?)` +
		`\s*[\[({]\s*["']?([A-Za-z_]\w*)["'}]|\b(?:process|Bun|meta)\.env\??\.([A-Za-z_]\w*)|\$env:([A-Za-z_]\w*)`)
	takenApart = lazy.Regexp(`\{([^{}]*)\}\s*=\s*process\.env\b`)
	takenName  = lazy.Regexp(`(?:^|,)\s*([A-Za-z_]\w*)`)
)

// code finds the variables that a script in another language reads by name.
func (l *look) code(text string) {
	l.noteMatches(readInCode(), text)
	for _, match := range takenApart().FindAllStringSubmatch(text, -1) {
		l.noteMatches(takenName(), match[1])
	}
}

func (l *look) noteMatches(pattern *regexp.Regexp, text string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		l.note(cmp.Or(match[1:]...), asValue)
	}
}
