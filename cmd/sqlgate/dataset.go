package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/http/client"
)

// logPause is the time between lines of progress where they cannot overwrite each other.
const logPause = 2 * time.Second

func datasetCommand() *cobra.Command {
	return remoteGroup("dataset", "Load and manage the datasets that sandboxes start from", datasetAdd, datasetList, datasetRemove)
}

func datasetAdd(r *remote) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add NAME --engine ENGINE PATH...",
		Short: "Load files or folders as a dataset",
		Long: `Load files or folders as a dataset, in the order given: SQL dumps, SQLite files,
CSV, TSV, JSON, JSON Lines, spreadsheets (.xlsx), redis-cli scripts, Mongo shell
scripts, and whatever pg_dump and mongodump save. They may be compressed, or inside
zip or tar archives. A path such as data.zip/schema.sql chooses within an archive.

A file's ending gives its format. Archives and database files are also known by their
contents, and a text file that you name is known by its first words.

  SQL           .sql .psql .pgsql .mysql .ddl
  SQLite        .sqlite .sqlite3 .db .db3
  CSV           .csv .tsv .tab
  JSON          .json .jsonl .ndjson
  Spreadsheet   .xlsx .xlsm
  MongoDB       .js .mongodb .bson
  Redis         .redis

A folder's files load in name order, with 2_data.sql before 10_views.sql. A script with
schema, structure or ddl in its name goes first, unless the names start with numbers.
Name a subfolder to load it too. Hidden files and paperwork such as README are ignored.

A dataset may have 10,000 files. They must fit the gate's max_upload, both as they are
sent and once they are unpacked. Compression may be gzip, bzip2 or Zstandard.

A dataset of the same name is replaced. Its sandboxes keep their data until they are reset.`,
		Example: `  sqlgate dataset add shop --engine postgres schema.sql data.sql
  sqlgate dataset add dvdrental --engine postgres dvdrental.zip
  sqlgate dataset add weather --engine sqlite --null NA readings/
  sqlgate dataset add shop-exam --engine postgres --hidden exam.sql`,
		Args: takes(cobra.MinimumNArgs(2)),
	}
	var u client.Upload
	engineFlag(cmd, &u.Engine, "The engine")
	courseFlag(cmd, &u.Course, "The course that it belongs to. Default: that of your token, or else all courses share it.")
	cmd.Flags().BoolVar(&u.Hidden, "hidden", false, "Keep it for grading: no learner gets a copy or sees its rows.")
	cmd.Flags().StringVar(&u.Encoding, "encoding", "", "The encoding of files without a byte-order mark, such as windows-1252. Default: UTF-8.")
	cmd.Flags().StringVar(&u.Delimiter, "delimiter", "", "The character between CSV cells, or tab. Default: detect it.")
	cmd.Flags().StringArrayVar(&u.Null, "null", nil, "A CSV cell that means NULL, such as NA. Can be repeated.")
	cmd.Flags().BoolVar(&u.NoHeader, "no-header", false, "The first CSV row is data.")
	cmd.Flags().StringVar((*string)(&u.DateOrder), "date-order", "", "How to read dates that allow several readings, such as 01/02/2024: dmy, mdy or ymd. Default: leave them as text.")
	cmd.Flags().StringVar((*string)(&u.DecimalMark), "decimal-mark", "", "How to read numbers that allow two readings, such as 1,234: point or comma. Default: leave them as text.")
	cmd.Flags().StringVar((*string)(&u.Sort), "sort", "", "How PostgreSQL sorts text: dictionary, or server for the server's own order. Default: as the dataset that it replaces, or else dictionary.")
	asJSON := cmd.Flags().Bool("json", false, "Print the summary as JSON.")
	cobra.CheckErr(cmd.MarkFlagRequired("engine"))
	cmd.RunE = r.run(func(cmd *cobra.Command, c client.Client, args []string) error {
		u.Name, u.Paths = args[0], args[1:]
		meter := progressMeter{out: cmd.ErrOrStderr(), shown: time.Now()}
		d, err := c.AddDataset(cmd.Context(), u, meter.show)
		meter.clear()
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), d)
		}
		return printSummary(cmd.OutOrStdout(), d)
	})
	return cmd
}

type progressMeter struct {
	out   io.Writer
	shown time.Time
}

func (m *progressMeter) show(e api.LoadEvent) {
	line := fmt.Sprintf("loading %.50s: %d%%", printable(e.File), 100*e.Done/max(1, e.Total))
	switch {
	case isTerminal(m.out):
		m.clear()
		fmt.Fprint(m.out, line)
	case time.Since(m.shown) >= logPause:
		m.shown = time.Now()
		fmt.Fprintln(m.out, line)
	}
}

func (m *progressMeter) clear() {
	if isTerminal(m.out) {
		fmt.Fprint(m.out, "\r\x1b[K")
	}
}

func totalRows(d api.Dataset) (rows int64) {
	for _, count := range d.Counts {
		rows += count.Rows
	}
	return rows
}

func printSummary(out io.Writer, d api.Dataset) error {
	fmt.Fprintf(out, "Loaded %s for %s: %s\n", d.Name, d.Engine, english.Plural(int(totalRows(d)), "row", ""))
	var rows [][]string
	for _, count := range d.Counts {
		rows = append(rows, []string{"", count.Name, humanize.Comma(count.Rows)})
	}
	if err := printTable(out, rows); err != nil {
		return err
	}
	for _, note := range d.Notes {
		fmt.Fprintln(out, "Note:", printable(note))
	}
	return nil
}

func datasetList(r *remote) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List datasets", Example: "  sqlgate dataset list\n  sqlgate dataset list --engine postgres --json", Args: takes(cobra.NoArgs)}
	var engine, course string
	engineFlag(cmd, &engine, "Only those of this engine")
	courseFlag(cmd, &course, "Only those that this course sees: its own, and the shared ones.")
	return listing(r, cmd, []string{"NAME", "ENGINE", "ROWS", "HIDDEN", "LOADED", "COURSE"},
		func(c client.Client, _ []string) ([]api.Dataset, error) {
			datasets, err := c.Datasets(cmd.Context(), course)
			return slices.DeleteFunc(datasets, func(d api.Dataset) bool { return engine != "" && d.Engine != engine }), err
		},
		func(d api.Dataset) []string {
			return []string{d.Name, d.Engine, humanize.Comma(totalRows(d)), strconv.FormatBool(d.Hidden), localTime(d.CreatedAt), d.Course}
		})
}

func datasetRemove(r *remote) *cobra.Command {
	cmd := &cobra.Command{
		Use: "remove NAME [--engine ENGINE]", Short: "Remove a dataset that no sandbox uses",
		Example: "  sqlgate dataset remove shop --engine postgres", Args: takes(cobra.ExactArgs(1)),
	}
	var engine, course string
	engineFlag(cmd, &engine, "The engine, if more than one has a dataset of that name")
	courseFlag(cmd, &course, "The course that it belongs to. Default: that of your token, or none.")
	cmd.RunE = r.run(func(cmd *cobra.Command, c client.Client, args []string) (err error) {
		name := args[0]
		if engine == "" {
			if engine, err = engineOfDataset(cmd.Context(), c, course, name); err != nil {
				return err
			}
		}
		if err := c.RemoveDataset(cmd.Context(), course, engine, name); err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "removed %s from %s\n", name, engine)
		return nil
	})
	return cmd
}

func engineOfDataset(ctx context.Context, c client.Client, course, name string) (string, error) {
	named, err := c.Datasets(ctx, course)
	named = slices.DeleteFunc(named, func(d api.Dataset) bool { return d.Name != name })
	if course == "" && slices.ContainsFunc(named, func(d api.Dataset) bool { return d.Course != "" }) {
		var me api.Identity
		me, err = c.Identity(ctx)
		course = me.Course
	}
	own := slices.DeleteFunc(slices.Clone(named), func(d api.Dataset) bool { return d.Course != course })
	switch {
	case err != nil:
		return "", err
	case len(named) == 0:
		return "", fmt.Errorf("there is no dataset %q; `sqlgate dataset list` shows those there are", name)
	case len(own) == 0 && course == "":
		return "", fmt.Errorf("dataset %q belongs to a course; name it, as in --course %s", name, named[0].Course)
	case len(own) == 0:
		return "", fmt.Errorf("course %q has no dataset %q of its own; the one that it sees is shared by all courses", course, name)
	case len(own) > 1:
		return "", fmt.Errorf("%d engines have a dataset %q; choose one with --engine", len(own), name)
	}
	return own[0].Engine, nil
}
