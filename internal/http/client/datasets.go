package client

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/sqlgate/sqlgate/internal/dataset"
	"github.com/sqlgate/sqlgate/internal/http/api"
)

func datasetPath(engine, name string) string {
	return "/v1/datasets/" + url.PathEscape(engine) + "/" + url.PathEscape(name)
}

// An Upload is a dataset to load from files and folders on this machine.
type Upload struct {
	Engine, Name string
	Course       string
	Paths        []string
	Hidden       bool
	dataset.Options
}

// AddDataset uploads and loads a dataset, calling progress as the gate reads its files.
func (c Client) AddDataset(ctx context.Context, u Upload, progress func(api.LoadEvent)) (api.Dataset, error) {
	// A dry run finds the entries, which go ahead of the body, and any file that cannot be read.
	entries, err := dataset.Pack(io.Discard, u.Paths)
	if err != nil {
		return api.Dataset{}, err
	}
	archive, w := io.Pipe()
	defer archive.Close()
	go func() {
		_, err := dataset.Pack(w, u.Paths)
		w.CloseWithError(err)
	}()
	parameters := url.Values{
		"entry": entries, "hidden": {strconv.FormatBool(u.Hidden)}, "sort": {string(u.Sort)}, "progress": {"true"},
		"encoding": {u.Encoding}, "delimiter": {u.Delimiter}, "null": u.Null, "no_header": {strconv.FormatBool(u.NoHeader)},
		"date_order": {string(u.DateOrder)}, "decimal_mark": {string(u.DecimalMark)},
	}
	if u.Course != "" { // withQuery would also drop an empty null, which is the empty cell.
		parameters.Set("course", u.Course)
	}
	path := datasetPath(u.Engine, u.Name) + "?" + parameters.Encode()
	if len(path) > api.MaxHeaderBytes {
		return api.Dataset{}, fmt.Errorf("%d paths are too many to name one by one; give their folder", len(entries))
	}
	response, err := c.send(ctx, http.MethodPut, path, archive)
	if err != nil {
		return api.Dataset{}, err
	}
	defer response.Body.Close()
	for events := json.NewDecoder(response.Body); ; {
		var event api.LoadEvent
		switch err := events.Decode(&event); {
		case err != nil:
			return api.Dataset{}, fmt.Errorf("the gate stopped answering during the load: %w", err)
		case event.Error != nil:
			return api.Dataset{}, event.Error
		case event.Dataset != nil:
			return *event.Dataset, nil
		}
		progress(event)
	}
}

// Datasets lists those that a course sees, or for the empty course all that the client may see.
func (c Client) Datasets(ctx context.Context, course string) ([]api.Dataset, error) {
	list, err := call[api.DatasetList](ctx, c, http.MethodGet, withQuery("/v1/datasets", url.Values{"course": {course}}), nil)
	return list.Datasets, err
}

// RemoveDataset removes a dataset that no sandbox uses.
func (c Client) RemoveDataset(ctx context.Context, course, engine, name string) error {
	return c.remove(ctx, withQuery(datasetPath(engine, name), url.Values{"course": {course}}))
}
