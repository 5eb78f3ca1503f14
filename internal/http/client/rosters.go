package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/sqlgate/sqlgate/internal/http/api"
)

// Enrol makes the sandbox that r asks for, for each learner of a roster. progress is called
// only once the gate has accepted the roster. withSandboxes fills in the Enrolment's.
func (c Client) Enrol(ctx context.Context, r api.SandboxRequest, roster []byte, withSandboxes bool, progress func(done, total int)) (api.Enrolment, error) {
	parameters := url.Values{
		"course": {r.Course}, "engine": {r.Engine}, "dataset": {r.Dataset}, "profile": {r.Profile},
		"ttl": {string(r.TTL)}, "on_expiry": {string(r.OnExpiry)}, "sandboxes": {strconv.FormatBool(withSandboxes)},
	}
	if r.From != nil {
		parameters.Set("from", r.From.Sandbox)
		parameters.Set("snapshot", r.From.Snapshot)
	}
	response, err := c.send(ctx, http.MethodPost, withQuery("/v1/rosters", parameters), bytes.NewReader(roster))
	if err != nil {
		return api.Enrolment{}, err
	}
	defer response.Body.Close()
	for lines := json.NewDecoder(response.Body); ; {
		var line api.EnrolmentLine
		switch err := lines.Decode(&line); {
		case err != nil:
			return api.Enrolment{}, fmt.Errorf("the gate stopped answering during the enrolment: %w", err)
		case line.Error != nil:
			return api.Enrolment{}, line.Error
		case line.Enrolment != nil:
			return *line.Enrolment, nil
		}
		progress(line.Done, line.Total)
	}
}
