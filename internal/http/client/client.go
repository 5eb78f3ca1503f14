// Package client calls a gate's HTTP API for the command line.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/sqlgate/sqlgate/internal/http/api"
)

// A Client is a gate's address and a token.
type Client struct {
	URL   string
	Token string
}

// segment escapes a name for a path. It escapes dots too, so that the name ".." is no step up.
func segment(name string) string {
	if strings.Trim(name, ".") == "" {
		return strings.Repeat("%2E", len(name))
	}
	return url.PathEscape(name)
}

// withQuery leaves out the parameters that are empty, which an older gate may not know.
func withQuery(path string, parameters url.Values) string {
	given := maps.Clone(parameters)
	maps.DeleteFunc(given, func(_ string, values []string) bool { return slices.Equal(values, []string{""}) })
	return strings.TrimSuffix(path+"?"+given.Encode(), "?")
}

// send returns a successful response, whose body the caller closes. A refusal is a *huma.ErrorModel.
func (c Client) send(ctx context.Context, method, path string, body io.Reader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(c.URL, "/")+path, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	response, err := http.DefaultClient.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot reach the gate at %s: %w", c.URL, failed.Err)
	}
	if err != nil || response.StatusCode < http.StatusBadRequest {
		return response, err
	}
	defer response.Body.Close()
	problem := &huma.ErrorModel{}
	if json.NewDecoder(response.Body).Decode(problem) != nil || problem.Detail == "" {
		problem.Detail = fmt.Sprintf("%s answered %s", c.URL, response.Status)
	}
	problem.Status = response.StatusCode
	return nil, problem
}

// Diagnoses has the gate inspect its upstreams.
func (c Client) Diagnoses(ctx context.Context) ([]api.Diagnosis, error) {
	list, err := call[api.DiagnosisList](ctx, c, http.MethodGet, "/v1/doctor", nil)
	return list.Upstreams, err
}

// Get returns the answer of a route for which the Client has no method.
func Get[T any](ctx context.Context, c Client, path string, parameters url.Values) (T, error) {
	return call[T](ctx, c, http.MethodGet, withQuery(path, parameters), nil)
}

func (c Client) remove(ctx context.Context, path string) error {
	_, err := call[struct{}](ctx, c, http.MethodDelete, path, nil)
	return err
}

// call sends in, unless it is nil, and returns the answer.
func call[T any](ctx context.Context, c Client, method, path string, in any) (out T, err error) {
	var body []byte
	if in != nil {
		if body, err = json.Marshal(in); err != nil {
			return out, err
		}
	}
	response, err := c.send(ctx, method, path, bytes.NewReader(body))
	if err != nil {
		return out, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNoContent {
		return out, nil
	}
	if err := json.NewDecoder(response.Body).Decode(&out); err != nil {
		return out, fmt.Errorf("%s did not answer as a gate does: %w", c.URL, err)
	}
	return out, nil
}
