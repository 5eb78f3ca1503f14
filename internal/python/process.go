package python

import (
	"bufio"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/sqlgate/sqlgate/internal/python/interpreter"
	"github.com/sqlgate/sqlgate/internal/query"
)

const (
	// niceness leaves the processors to the relay and the database servers.
	niceness = 10
	// startTime is for a machine that is overloaded. A start takes milliseconds.
	startTime = 30 * time.Second
)

// A process is the gate's side of a child.
type process struct {
	cmd *exec.Cmd
	// pipes are the gate's ends.
	pipes []*os.File
	in    *gob.Encoder
	out   io.Reader
	// baseline is its memory before it ran any code.
	baseline int64
}

// start returns once the child has confined itself. It is killed when life ends, and after a success it needs Wait and close.
func start(life context.Context, program string, memory int64) (_ *process, err error) {
	var theirs [3]*os.File
	p := &process{cmd: exec.CommandContext(life, program, ChildArgument, strconv.FormatInt(memory, 10))}
	defer func() {
		if err != nil {
			p.close()
		}
	}()
	for i := range theirs {
		reading, writing, failed := os.Pipe()
		if i == syscall.Stdout {
			reading, writing = writing, reading
		}
		theirs[i], p.pipes, err = reading, append(p.pipes, writing), errors.Join(err, failed)
	}
	// Standard error, where a dying child prints its Go trace, leads nowhere.
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.ExtraFiles = theirs[0], theirs[1], theirs[2:]
	p.cmd.Args[0], p.cmd.Env, p.cmd.Dir = "sqlgate", []string{}, "/"
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err == nil {
		err = p.cmd.Start()
	}
	closeAll(theirs[:])
	if err != nil {
		return nil, err
	}
	p.in, p.out = gob.NewEncoder(p.pipes[0]), bufio.NewReader(p.pipes[1])
	defer time.AfterFunc(startTime, func() { _ = p.cmd.Process.Kill() }).Stop()
	if kind, _, err := readFrame(p.out, bounds{}); err != nil || kind != readyFrame {
		_ = p.cmd.Process.Kill() // It has most likely ended.
		return nil, errors.Join(errors.New("it did not get ready"), p.cmd.Wait())
	}
	// On Linux only a group's priority reaches every thread. It fails if the gate's own is lower still.
	_ = syscall.Setpriority(syscall.PRIO_PGRP, p.cmd.Process.Pid, niceness)
	p.baseline = memoryOf(p.cmd.Process.Pid)
	return p, nil
}

func (p *process) close() { closeAll(p.pipes) }

func closeAll(pipes []*os.File) {
	for _, pipe := range pipes {
		_ = pipe.Close() // A pipe holds nothing to save.
	}
}

// converse has the child run a request, and calls ask for each of its queries. It trusts nothing that the child
// sends. After an error the child is of no more use, and the Outcome holds only what was printed.
func (p *process) converse(r request, ask func(text string) (query.Statement, *query.Error)) (o Outcome, err error) {
	var output []byte
	defer func() {
		o.Truncated = len(output) > r.Bounds.Output
		o.Output = strings.ToValidUTF8(string(output[:min(len(output), r.Bounds.Output)]), "")
	}()
	var failedQuery *query.Error
	for err = p.in.Encode(r); err == nil; {
		var kind frameKind
		var payload []byte
		if kind, payload, err = readFrame(p.out, r.Bounds); err != nil {
			break
		}
		switch {
		case kind == failureFrame:
			o.Err, err = readFailure(payload, failedQuery)
			return o, err
		case failedQuery != nil: // Code cannot catch an error, so only its failure may follow.
			return o, errBadFrame
		case kind == outputFrame && len(output) <= r.Bounds.Output:
			output = append(output, payload...)
		case kind == queryFrame:
			var statement query.Statement
			statement, failedQuery = ask(string(payload))
			err = p.in.Encode(answer{statement, failedQuery != nil})
		case kind == resultFrame && len(payload) == 0:
			return o, nil
		case kind == resultFrame && json.Valid(payload):
			o.Result = json.RawMessage(strings.ToValidUTF8(string(payload), ""))
			return o, nil
		default:
			return o, errBadFrame
		}
	}
	return o, err
}

// readFailure takes only the line from the child if a query failed, and never lets it name a rule.
func readFailure(payload []byte, failedQuery *query.Error) (*query.Error, error) {
	var f interpreter.Failure
	if json.Unmarshal(payload, &f) != nil || f.Line < 0 || f.Code != query.Syntax && f.Code != query.Limit && f.Code != interpreter.Runtime {
		return nil, errBadFrame
	}
	if failedQuery != nil {
		return atLine(*failedQuery, f.Line), nil
	}
	return atLine(query.Error{Code: f.Code, Message: f.Message, Hint: f.Hint}, f.Line), nil
}

// atLine places an error in the code. The message has the line too, for a model that is shown nothing else.
func atLine(failed query.Error, line int) *query.Error {
	failed.Line, failed.Column = line, 0
	if line > 0 {
		failed.Message = "Line " + strconv.Itoa(line) + ": " + failed.Message
	}
	return &failed
}
