package world

import (
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Places are the directories that a verdict depends on, with their links resolved.
type Places struct {
	Dir, Project, Home string
	// Rebuilt holds the user's patterns for paths that a build makes again.
	Rebuilt []string

	temporary []string
}

// FindPlaces takes the repository around dir as the project, or else dir.
func FindPlaces(dir, home string, getenv func(string) string) Places {
	p := Places{Dir: withoutLinks(dir), Home: withoutLinks(home)}
	if p.Project = repositoryRoot(p.Dir); p.Project == "" || p.Project == p.Home {
		p.Project = p.Dir
	}
	for _, folder := range []string{getenv("TMPDIR"), getenv("TEMP"), getenv("TMP"), "/tmp", "/var/tmp", "/dev/shm", os.TempDir()} {
		if folder = withoutLinks(folder); filepath.IsAbs(folder) && folder != p.Home && folder != filepath.Dir(folder) {
			p.temporary = append(p.temporary, folder)
		}
	}
	return p
}

func withoutLinks(path string) string {
	if path == "" {
		return ""
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}

func holds(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

func hasRepository(dir string) bool { return holds(dir, ".git") }

func repositoryRoot(dir string) string {
	for ; !hasRepository(dir); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
	return dir
}

// Within says whether path is dir or lies below it.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && dir != "" && (rest == "" || os.IsPathSeparator(rest[0]) || os.IsPathSeparator(dir[len(dir)-1]))
}

// relative is the path below dir, with forward slashes.
func relative(path, dir string) string {
	return strings.TrimPrefix(filepath.ToSlash(path[len(dir):]), "/")
}

// native turns Git Bash's names for Windows paths into the system's own.
func (p Places) native(path string) string {
	switch {
	case runtime.GOOS != "windows" || !strings.HasPrefix(path, "/") || filepath.IsAbs(path):
		return path
	case strings.HasPrefix(path+"/", "/tmp/"):
		return p.TempDir() + path[len("/tmp"):]
	case len(path) == 2 || len(path) > 2 && path[2] == '/':
		return strings.ToUpper(path[1:2]) + ":/" + path[2:]
	}
	return filepath.VolumeName(p.Dir) + path
}

// TempDir is where mktemp makes files.
func (p Places) TempDir() string { return p.temporary[0] }

// Temporary says whether path lies in a temporary folder, apart from the project and the home and what stands beside them.
func (p Places) Temporary(path string) bool {
	return slices.ContainsFunc(p.temporary, func(folder string) bool {
		if !Within(path, folder) || path == folder || folder == p.Project && hasRepository(folder) {
			return false
		}
		first, _, _ := strings.Cut(relative(path, folder), "/")
		top := filepath.Join(folder, first)
		return !Within(p.Project, top) && !Within(p.Home, top)
	})
}

// InProject says whether path lies below the project's root.
func (p Places) InProject(path string) bool {
	return Within(path, p.Project) && path != p.Project && !Within(p.Home, path)
}

// Protected says what makes a recursive delete of path ask whatever it holds, or is empty.
func (p Places) Protected(path string) string {
	switch {
	case path == p.Home:
		return "the home directory"
	case path == p.Project:
		return "the whole project"
	case Within(p.Home, path):
		return "which holds the home directory"
	case Within(p.Project, path):
		return "which holds the project"
	case p.InProject(path) || p.Temporary(path) || p.userRebuilds(path):
		return ""
	}
	return "which is outside the project"
}

// ProtectsBelow says whether anything in dir is protected, whatever its name. What is in the project never is.
func (p Places) ProtectsBelow(dir string) bool {
	return dir != p.Project && p.Protected(filepath.Join(dir, "\x01")) != ""
}

// Show names a path for a person: from the project's root, or from the home.
func (p Places) Show(path string) string {
	switch {
	case Within(path, p.Project) && path != p.Project:
		return relative(path, p.Project)
	case Within(path, p.Home) && path != p.Home:
		return "~/" + relative(path, p.Home)
	}
	return path
}

// Names that only tools use, and names that a person may use too, which count only where git ignores them.
const (
	toolNames = "node_modules bower_components __pycache__ .venv .tox .nox .pytest_cache .mypy_cache .ruff_cache .hypothesis " +
		".ipynb_checkpoints .next .nuxt .svelte-kit .turbo .parcel-cache .vite .angular .docusaurus .nyc_output .gradle " +
		".dart_tool .eslintcache .stylelintcache .sass-cache .DS_Store Thumbs.db .coverage .stack-work .zig-cache " +
		"CMakeFiles CMakeCache.txt DerivedData *.pyc *.pyo *.egg-info *.tsbuildinfo"
	buildNames = "dist build _build .build out .output target bin obj coverage htmlcov venv env vendor deps Pods .cache cache tmp temp " +
		".tmp _site site storybook-static playwright-report test-results generated .astro .expo .pnpm-store .eggs " +
		"cmake-build-* bazel-* dist-* zig-out .terraform cdk.out .serverless .aws-sam coverage.* lcov.info package-lock.json " +
		"*.o *.a *.so *.dylib *.dll *.exe *.class *.jar *.war *.whl *.map *.test *.out *.prof *.log *.tmp *.pid"
)

func named(patterns, name string) bool {
	for pattern := range strings.SplitSeq(patterns, " ") {
		before, after, open := strings.Cut(pattern, "*")
		if name == pattern || open && strings.HasPrefix(name, before) && strings.HasSuffix(name, after) {
			return true
		}
	}
	return false
}

// LooksRebuilt judges by name alone, for a path on a machine that cannot be looked at.
func LooksRebuilt(name string) bool {
	name = path.Clean(name)
	for _, folder := range []string{"/tmp/", "/var/tmp/", "/var/cache/", "/var/lib/apt/lists/"} {
		if strings.HasPrefix(name, folder) {
			return true
		}
	}
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return named(toolNames+" dist build target coverage cache .cache tmp *.pid", part)
	})
}

// disposable says whether path can go, without a look at git.
func (p Places) disposable(path string) bool {
	if p.Temporary(path) || p.userRebuilds(path) {
		return true
	}
	if !Within(path, p.Project) {
		return named(toolNames, filepath.Base(path))
	}
	return ToolsOwn(relative(path, p.Project))
}

// ToolsOwn says whether a relative path lies in something that only a tool writes, such as node_modules.
func ToolsOwn(relative string) bool {
	return slices.ContainsFunc(strings.Split(relative, "/"), func(name string) bool { return named(toolNames, name) })
}

// userRebuilds matches as .gitignore does: a bare name at any depth of the project, and a path from its root.
func (p Places) userRebuilds(file string) bool {
	for _, pattern := range p.Rebuilt {
		pattern = strings.TrimSuffix(strings.TrimSuffix(filepath.ToSlash(pattern), "/**"), "/")
		for at := file; at != filepath.Dir(at); at = filepath.Dir(at) {
			var name string
			switch {
			case strings.HasPrefix(pattern, "~/") && Within(at, p.Home):
				name = "~/" + relative(at, p.Home)
			case filepath.IsAbs(pattern):
				name = filepath.ToSlash(at)
			case !p.InProject(at):
				continue
			case strings.Contains(strings.TrimPrefix(pattern, "**/"), "/"):
				name = relative(at, p.Project)
			default:
				name = filepath.Base(at)
			}
			if ok, _ := path.Match(strings.TrimPrefix(strings.TrimPrefix(pattern, "**/"), "./"), name); ok {
				return true
			}
		}
	}
	return false
}
