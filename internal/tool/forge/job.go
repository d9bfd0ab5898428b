package forge

import (
	"cmp"
	"encoding/json"
	"os"
	"strings"
)

const gitHub = "https://github.com"

// A Job is what a runner says of the CI job that this process is part of.
// Gitea's and Forgejo's runners set GitHub's variables too.
type Job struct {
	Server     string // github.com unless the runner names another
	Repository string // owner/name, or "" outside a job
	Ref        string // that the run is for, such as refs/heads/main or refs/pull/7/merge
	Run        string // the run's id

	api, token, eventFile string
}

// CurrentJob reads the environment.
func CurrentJob() Job {
	variable := func(name string) string { return strings.TrimSpace(os.Getenv("GITHUB_" + name)) }
	return Job{
		Server:     cmp.Or(strings.TrimRight(variable("SERVER_URL"), "/"), gitHub),
		Repository: variable("REPOSITORY"),
		Ref:        variable("REF"),
		Run:        variable("RUN_ID"),
		api:        variable("API_URL"),
		token:      variable("TOKEN"),
		eventFile:  variable("EVENT_PATH"),
	}
}

// Access returns the job's API and token for a repository on the job's own
// server, and neither for any other.
func (j Job) Access(r Repository) Access {
	if !r.On(j.Server) {
		return Access{}
	}
	return Access{API: j.api, Token: j.token}
}

// PullRequest returns the pull request that started the job, if one did.
func (j Job) PullRequest() (PullRequest, bool) {
	var event struct {
		PullRequest *PullRequest `json:"pull_request"`
	}
	data, err := os.ReadFile(j.eventFile)
	if err != nil || json.Unmarshal(data, &event) != nil || event.PullRequest == nil {
		return PullRequest{}, false
	}
	return *event.PullRequest, true
}
