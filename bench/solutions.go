package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sqlgate/sqlgate/internal/http/api"
	apiclient "github.com/sqlgate/sqlgate/internal/http/client"
)

var (
	//go:embed testdata/pgexercises.txt
	pgexercisesSolutions string
	//go:embed testdata/chinook.txt
	chinookSolutions string
)

// A published dataset is not part of the project. Its file is in the folder that SQLGATE_CORPUS names.
type published struct {
	name, file, origin string
	// solutions holds, for each, a line "== NAME", its SQL, and any labels. A label is a line
	// "same: MUTANT | MUTANT -- REASON", and names mutants that mean what the solution does.
	// What comes before the first solution is a comment.
	solutions string
}

func pgexercises() published {
	return published{"pgexercises", "pgexercises/clubdata.sql", "github.com/AlisdairO/pgexercises", pgexercisesSolutions}
}

func chinook() published {
	return published{"chinook", "chinook/Chinook_PostgreSql.sql", "github.com/lerocha/chinook-database", chinookSolutions}
}

// path returns where the file is, or an error that says how to get it.
func (p published) path() (string, error) {
	corpus := os.Getenv("SQLGATE_CORPUS")
	path := filepath.Join(corpus, p.file)
	if _, err := os.Stat(path); corpus == "" || err != nil {
		return "", fmt.Errorf("set SQLGATE_CORPUS to a folder that holds %s, from %s", p.file, p.origin)
	}
	return path, nil
}

// load adds the dataset to a gate that does not have it yet.
func (p published) load(ctx context.Context, r *rig) error {
	loaded, err := r.Datasets(ctx, "")
	if err != nil || slices.ContainsFunc(loaded, func(d api.Dataset) bool { return d.Name == p.name }) {
		return err
	}
	path, err := p.path()
	if err != nil {
		return err
	}
	_, err = r.AddDataset(ctx, apiclient.Upload{Engine: r.engine, Name: p.name, Paths: []string{path}}, func(api.LoadEvent) {})
	return err
}

// A solution is an exercise's right answer, with its mutants.
type solution struct {
	dataset, name, text string
	mutants             []mutant
}

func (s solution) String() string { return s.dataset + "/" + s.name }

func (p published) readSolutions() (solutions []solution, err error) {
	for _, entry := range strings.Split(p.solutions, "\n== ")[1:] {
		name, body, _ := strings.Cut(entry, "\n")
		parts := strings.Split(strings.TrimSpace(body), "\nsame: ")
		s := solution{dataset: p.name, name: name, text: parts[0]}
		s.mutants, err = mutate(s.text)
		for _, label := range parts[1:] {
			err = errors.Join(err, s.label(label))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s, err)
		}
		solutions = append(solutions, s)
	}
	return solutions, nil
}

func (s solution) label(line string) error {
	names, reason, _ := strings.Cut(line, " -- ")
	if reason == "" {
		return fmt.Errorf("the label %q gives no reason", line)
	}
	for name := range strings.SplitSeq(names, " | ") {
		i := slices.IndexFunc(s.mutants, func(m mutant) bool { return m.name == name })
		if i < 0 {
			return fmt.Errorf("the label %q matches no mutant", name)
		}
		s.mutants[i].same = true
	}
	return nil
}
