package tool

import "github.com/yesonce/yesonce/internal/executor"

var httpKind = kind{name: "http", reads: true, build: buildHTTP}

func buildHTTP(c *compiler, s site) (executor.Executor, error) {
	write, _ := c.write.(*executor.HTTP)
	return executor.NewHTTP(executor.HTTPSpec{
		URL: s.HTTP.URL, Method: s.HTTP.Method, Headers: s.HTTP.Headers, Body: s.HTTP.Body, Form: s.HTTP.Form,
		ReadOnly: s.readOnly, Inherit: write, Deduplicates: !s.readOnly && c.tool.Idempotent > 0, Resolve: c.secrets.Value,
	})
}
