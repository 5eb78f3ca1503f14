package postgres

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/sqlgate/sqlgate/internal/dataset"
)

// tables loads a CSV or JSON file.
func (l *loader) tables(ctx context.Context, f dataset.File) error {
	tables, err := l.source.Tables(f)
	if err != nil {
		return err
	}
	for _, table := range tables {
		if err := l.table(ctx, table); err != nil {
			return f.At(lineOfRow(table, copyLine(err)), explain(err))
		}
	}
	return nil
}

// table fills the table of that name, making it unless an earlier script has.
func (l *loader) table(ctx context.Context, table *dataset.Table) error {
	var columns, definitions []string
	for _, c := range table.Columns {
		columns = append(columns, quoteName(c.Name))
		definitions = append(definitions, quoteName(c.Name)+" "+columnType(c.Type))
	}
	name := quoteName(table.Name)
	if err := l.exec(ctx, fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s)", name, strings.Join(definitions, ", "))); err != nil {
		return err
	}
	data, sink := io.Pipe()
	var writer errgroup.Group
	writer.Go(func() error {
		err := writeRows(sink, table)
		sink.CloseWithError(err)
		return err
	})
	_, copyErr := l.conn.CopyFrom(ctx, data, fmt.Sprintf("COPY %s (%s) FROM STDIN", name, strings.Join(columns, ", ")))
	data.Close()
	if err := writer.Wait(); err != nil && !errors.Is(err, io.ErrClosedPipe) {
		return err
	}
	return copyErr
}

func columnType(t dataset.Type) string {
	switch t {
	case dataset.Integer:
		return "bigint"
	case dataset.Decimal:
		return "numeric"
	case dataset.Float:
		return "double precision"
	case dataset.Boolean:
		return "boolean"
	case dataset.Date:
		return "date"
	case dataset.Timestamp:
		return "timestamp"
	case dataset.Nested:
		return "jsonb"
	default:
		return "text"
	}
}

// writeRows writes COPY's text format, one line a row.
func writeRows(to io.Writer, table *dataset.Table) error {
	escape := strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`)
	out := bufio.NewWriterSize(to, 64<<10)
	var line []byte
	for row, err := range table.Rows() {
		if err != nil {
			return err
		}
		line = line[:0]
		for i, cell := range row.Cells {
			if i > 0 {
				line = append(line, '\t')
			}
			if cell.Null {
				line = append(line, `\N`...)
			} else {
				line = append(line, escape.Replace(cell.Text)...)
			}
		}
		line = append(line, '\n')
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	return out.Flush()
}

// lineOfRow returns where the nth row starts in its file, or 0 for no row.
func lineOfRow(table *dataset.Table, n int) int {
	if n > 0 {
		for row := range table.Rows() {
			if n--; n == 0 {
				return row.Line
			}
		}
	}
	return 0
}
