package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/sqlgate/sqlgate/internal/course"
	"github.com/sqlgate/sqlgate/internal/course/folder"
	"github.com/sqlgate/sqlgate/internal/http/client"
)

func assignmentCommand() *cobra.Command {
	return remoteGroup("assignment", "Check, publish and manage a course's assignments",
		assignmentCheck, assignmentAdd, assignmentList, assignmentRemove, assignmentRegrade, assignmentExtend, assignmentExtensions, assignmentSubmissions,
		assignmentShow, assignmentSubmit)
}

// assignmentsIn returns a course's assignments, or for the empty course all that the client may see.
func assignmentsIn(ctx context.Context, c client.Client, inCourse string) ([]course.PublishedAssignment, error) {
	if inCourse != "" {
		return c.Assignments(ctx, inCourse)
	}
	courses, err := c.Courses(ctx)
	all := []course.PublishedAssignment{}
	for _, each := range courses {
		its, err := c.Assignments(ctx, each.Name)
		if err != nil {
			return nil, err
		}
		all = append(all, its...)
	}
	return all, err
}

// An assignmentFinder finds the assignment that an argument means: a name, or a folder.
type assignmentFinder struct {
	cmd    *cobra.Command
	course string
}

func newAssignmentFinder(cmd *cobra.Command) *assignmentFinder {
	f := &assignmentFinder{cmd: cmd}
	courseFlag(cmd, &f.course, "The course, if more than one has an assignment of that name.")
	return f
}

func (f *assignmentFinder) find(c client.Client, given string) (course.Key, error) {
	switch read, err := folder.Read(given); {
	case err == nil:
		return course.Key{Course: cmp.Or(f.course, read.Key.Course), Name: read.Key.Name}, nil
	case f.course != "" && !strings.ContainsAny(given, `/\`):
		return course.Key{Course: f.course, Name: given}, nil
	case !errors.Is(err, folder.ErrNoAssignment):
		return course.Key{}, err
	}
	all, err := assignmentsIn(f.cmd.Context(), c, f.course)
	all = slices.DeleteFunc(all, func(a course.PublishedAssignment) bool { return a.Name != given })
	switch {
	case err != nil:
		return course.Key{}, err
	case len(all) == 0:
		return course.Key{}, fmt.Errorf("there is no assignment %q; `sqlgate assignment list` shows those there are", given)
	case len(all) > 1:
		return course.Key{}, fmt.Errorf("%d courses have an assignment %q; choose one with --course", len(all), given)
	}
	return course.Key{Course: all[0].Course, Name: given}, nil
}

// onAssignment completes a command whose first argument is an assignment. act gets the other arguments.
func (r *remote) onAssignment(cmd *cobra.Command, act func(c client.Client, key course.Key, args []string) error) *cobra.Command {
	finder := newAssignmentFinder(cmd)
	cmd.RunE = r.run(func(_ *cobra.Command, c client.Client, args []string) error {
		key, err := finder.find(c, args[0])
		if err != nil {
			return err
		}
		return act(c, key, args[1:])
	})
	return cmd
}

// listingOf is listing for a command whose one argument is an assignment.
func listingOf[T any](r *remote, cmd *cobra.Command, header []string, get func(client.Client, course.Key) ([]T, error), row func(T) []string) *cobra.Command {
	finder := newAssignmentFinder(cmd)
	cmd.Args = takes(cobra.ExactArgs(1))
	return listing(r, cmd, header, func(c client.Client, args []string) ([]T, error) {
		key, err := finder.find(c, args[0])
		if err != nil {
			return nil, err
		}
		return get(c, key)
	}, row)
}

func assignmentList(r *remote) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List published assignments", Example: "  sqlgate assignment list --course db101", Args: takes(cobra.NoArgs)}
	var inCourse string
	courseFlag(cmd, &inCourse, onlyCourseHelp)
	return listing(r, cmd, []string{"COURSE", "NAME", "ENGINE", "EXERCISES", "OPENS", "DUE", "TITLE"},
		func(c client.Client, _ []string) ([]course.PublishedAssignment, error) {
			return assignmentsIn(cmd.Context(), c, inCourse)
		},
		func(a course.PublishedAssignment) []string {
			return []string{a.Course, a.Name, a.Engine, strconv.Itoa(len(a.Exercises)), zonedTime(a.Opens), zonedTime(a.Due), a.Title}
		})
}

func assignmentRemove(r *remote) *cobra.Command {
	cmd := &cobra.Command{
		Use: "remove ASSIGNMENT", Short: "Withdraw an assignment, and keep its submissions",
		Example: "  sqlgate assignment remove joins", Args: takes(cobra.ExactArgs(1)),
	}
	return r.onAssignment(cmd, func(c client.Client, key course.Key, _ []string) error {
		if err := c.RemoveAssignment(cmd.Context(), key); err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "removed %s from %s; any submissions that were not erased count again if it is added again\n", key.Name, key.Course)
		return nil
	})
}

func assignmentRegrade(r *remote) *cobra.Command {
	cmd := &cobra.Command{
		Use: "regrade ASSIGNMENT", Short: "Grade all of an assignment's submissions again",
		Example: "  sqlgate assignment regrade joins", Args: takes(cobra.ExactArgs(1)),
	}
	return r.onAssignment(cmd, func(c client.Client, key course.Key, _ []string) error { return regrade(cmd, c, key) })
}

func regrade(cmd *cobra.Command, c client.Client, key course.Key) error {
	n, err := c.Regrade(cmd.Context(), key)
	if err == nil {
		fmt.Fprintf(cmd.OutOrStdout(), "grading %s again; `sqlgate grades %s --course %s --wait` waits for the verdicts\n", english.Plural(n, "submission", ""), key.Name, key.Course)
	}
	return err
}

func assignmentExtend(r *remote) *cobra.Command {
	cmd := &cobra.Command{
		Use: "extend ASSIGNMENT LEARNER (DUE | --remove)", Short: "Give one learner a later due time, or take that back",
		Example: "  sqlgate assignment extend joins student-1 2027-02-08T23:59+01:00\n  sqlgate assignment extend joins student-1 --remove",
	}
	remove := cmd.Flags().Bool("remove", false, "Put the learner back on the assignment's own due time.")
	cmd.Args = takes(func(cmd *cobra.Command, args []string) error {
		if *remove {
			return cobra.ExactArgs(2)(cmd, args)
		}
		return cobra.ExactArgs(3)(cmd, args)
	})
	return r.onAssignment(cmd, func(c client.Client, key course.Key, args []string) error {
		learner := args[0]
		if *remove {
			err := c.RemoveExtension(cmd.Context(), key, learner)
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "%s no longer has an extension for %s\n", printable(learner), key.Name)
			}
			return err
		}
		due, err := folder.ParseTime(args[1])
		if err == nil {
			err = c.Extend(cmd.Context(), key, learner, due)
		}
		if err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "%s may submit to %s until %s\n", printable(learner), key.Name, zonedTime(due))
		}
		return err
	})
}

func assignmentExtensions(r *remote) *cobra.Command {
	cmd := &cobra.Command{Use: "extensions ASSIGNMENT", Short: "List the learners who have a later due time", Example: "  sqlgate assignment extensions joins"}
	return listingOf(r, cmd, []string{"LEARNER", "DUE"},
		func(c client.Client, key course.Key) ([]course.Extension, error) {
			return c.Extensions(cmd.Context(), key)
		},
		func(e course.Extension) []string { return []string{e.Learner, zonedTime(e.Due)} })
}

// zonedTime is localTime for a deadline, which may have been set in another zone.
func zonedTime(t time.Time) string {
	if t.IsZero() {
		return localTime(t)
	}
	return localTime(t) + t.Local().Format(" MST")
}
