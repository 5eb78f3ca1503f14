package api

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/sqlgate/sqlgate/internal/dataset"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

const (
	tarBlock = 512
	// tarOverhead is room for the headers and padding of as many files as a dataset may have.
	tarOverhead = 24 << 20
)

// A LoadEvent is one line of a load that reports its progress. The last line has Dataset or Error.
type LoadEvent struct {
	File    string           `json:"file,omitempty"`
	Done    int64            `json:"done,omitempty" doc:"The bytes of the file that have been read."`
	Total   int64            `json:"total,omitempty"`
	Dataset *Dataset         `json:"dataset,omitempty" doc:"The last line of a load that succeeded has it."`
	Error   *huma.ErrorModel `json:"error,omitempty" doc:"The last line of a load that failed has it, although the status is 200."`
}

type uploadInput struct {
	DatasetPath
	Filename    string              `query:"filename" maxLength:"200" doc:"The body is one file of this name, whose ending gives its format. Without it, the body is an archive, such as a tar or zip file."`
	Entry       []string            `query:"entry,explode" doc:"The archive's files and folders to load, in order. The default is all."`
	Hidden      bool                `query:"hidden" doc:"Keep the dataset for grading."`
	Encoding    string              `query:"encoding" doc:"The encoding of files without a byte-order mark, such as windows-1252. The default is UTF-8."`
	Delimiter   string              `query:"delimiter" doc:"The character between CSV cells, or tab. The default is to detect it."`
	Null        []string            `query:"null,explode" doc:"CSV cells that mean NULL, such as NA."`
	NoHeader    bool                `query:"no_header" doc:"The first CSV row is data."`
	DateOrder   dataset.DateOrder   `query:"date_order" doc:"How to read dates that allow several readings, such as 01/02/2024: dmy, mdy or ymd. The default is to leave them as text."`
	DecimalMark dataset.DecimalMark `query:"decimal_mark" doc:"How to read numbers that allow two readings, such as 1,234: point or comma. The default is to leave them as text."`
	Sort        dataset.SortOrder   `query:"sort" doc:"How a PostgreSQL dataset sorts text: dictionary, or server for the server's own order. The default is the order of the dataset that it replaces, or else dictionary."`
	Progress    bool                `query:"progress" doc:"Answer in JSON Lines while the load runs."`
}

func (s *server) documentUpload(op *huma.Operation) {
	schemas := s.huma.OpenAPI().Components.Schemas
	op.RequestBody = fileBody("application/x-tar")
	op.Responses["200"].Content = map[string]*huma.MediaType{
		"application/json": {Schema: schemas.Schema(reflect.TypeFor[Dataset](), true, "")},
		jsonLines:          {Schema: schemas.Schema(reflect.TypeFor[LoadEvent](), true, "")},
	}
}

// fileBody describes a body that is a file, most likely of a media type.
func fileBody(mediaType string) *huma.RequestBody {
	file := &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}
	return &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{mediaType: file, "application/octet-stream": file}}
}

func (s *server) putDataset(ctx context.Context, in *uploadInput) (_ *huma.StreamResponse, err error) {
	if in.Course, err = who(ctx).courseFor(in.Course); err != nil {
		return nil, err
	}
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		r, w := humago.Unwrap(ctx)
		stream := lineStream[LoadEvent]{w: w}
		var progress func(string, int64, int64)
		if in.Progress {
			progress = func(file string, done, total int64) {
				stream.progress(LoadEvent{File: file, Done: done, Total: total})
			}
		}
		loaded, err := s.load(w, r, in, progress)
		switch {
		case err != nil && !stream.begun():
			s.refuse(ctx, err)
		case err != nil:
			stream.send(LoadEvent{Error: s.problem(r.Context(), err)})
		case in.Progress:
			stream.send(LoadEvent{Dataset: &loaded})
		default:
			writeLine(w, "application/json", loaded)
		}
	}}, nil
}

func (s *server) load(w http.ResponseWriter, r *http.Request, in *uploadInput, progress func(string, int64, int64)) (Dataset, error) {
	limit := s.Config().MaxUpload
	allowed := limit
	if in.Filename == "" {
		allowed += tarOverhead
	}
	if r.ContentLength > allowed {
		return Dataset{}, huma.NewError(http.StatusRequestEntityTooLarge, fmt.Sprintf("the dataset is larger than the limit of %d bytes (max_upload)", limit))
	}
	var archive io.Reader = steadyBody{http.MaxBytesReader(w, r.Body, allowed), http.NewResponseController(w)}
	if in.Filename == "" {
		archive = in.nameIfOneFile(archive)
	}
	if in.Filename != "" {
		var err error
		if archive, err = archiveOf(in.Filename, archive, r.ContentLength); err != nil {
			return Dataset{}, err
		}
	}
	release, err := acquire(r.Context(), s.loadings, 1, "datasets")
	if err != nil {
		return Dataset{}, err
	}
	defer release()
	d, err := s.Manager.AddDataset(r.Context(), sandbox.Dataset{
		Course: in.Course, Engine: in.Engine, Name: in.Name, Hidden: in.Hidden, Entries: in.Entry,
		Options: dataset.Options{
			Encoding: in.Encoding, Delimiter: in.Delimiter, Null: in.Null, NoHeader: in.NoHeader,
			DateOrder: in.DateOrder, DecimalMark: in.DecimalMark, Sort: in.Sort,
		},
	}, archive, progress)
	return describeDataset(d), err
}

// nameIfOneFile names a body after its dataset if it is, by its signature, something other than a tar archive.
func (in *uploadInput) nameIfOneFile(body io.Reader) io.Reader {
	peeked := bufio.NewReader(body)
	head, _ := peeked.Peek(tarBlock) // The next read repeats an error.
	if dataset.IsOneFile(head) {
		in.Filename = in.Name
		for i, entry := range in.Entry {
			in.Entry[i] = in.Name + "/" + entry
		}
	}
	return peeked
}

// archiveOf presents one file as a tar archive, without holding it.
func archiveOf(name string, content io.Reader, size int64) (io.Reader, error) {
	if size < 0 {
		return nil, huma.NewError(http.StatusLengthRequired, "a single file needs a Content-Length; a tar archive does not")
	}
	var header bytes.Buffer
	if err := tar.NewWriter(&header).WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: name, Size: size, Mode: 0o644}); err != nil {
		return nil, huma.Error422UnprocessableEntity(fmt.Sprintf("filename: %q cannot be a file's name", name))
	}
	// The file is padded to a whole block, and two empty blocks end the archive.
	end := make([]byte, -size&(tarBlock-1)+2*tarBlock)
	return io.MultiReader(&header, content, bytes.NewReader(end)), nil
}

// A steadyBody may take any time in all, but may not stall.
type steadyBody struct {
	io.Reader
	connection *http.ResponseController
}

// Read lifts its deadline again: the server watches for a closed connection by
// reading, and would cancel a long load when that read timed out.
func (b steadyBody) Read(p []byte) (int, error) {
	if err := b.connection.SetReadDeadline(time.Now().Add(bodyTime)); err != nil {
		return 0, err
	}
	n, err := b.Reader.Read(p)
	if err == io.EOF {
		_ = b.connection.SetReadDeadline(time.Time{}) // It fails only on a closed connection.
	}
	return n, err
}
