package python

import (
	"encoding/gob"
	"encoding/json"
	"errors"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sqlgate/sqlgate/internal/python/interpreter"
	"github.com/sqlgate/sqlgate/internal/query"
)

// ChildArgument starts the command line on which the program must call ServeChild. A memory limit in bytes follows it.
const ChildArgument = "python-child"

// lifelineFD is a pipe that only the gate holds open. Linux's parent-death signal
// would not do: it comes when a thread ends, and macOS has none.
const lifelineFD = 3

// A child is the interpreter's Host. All that it can do is to ask the gate.
type child struct {
	in  *gob.Decoder
	out io.Writer
	// left is what remains of the run's bounds.
	left bounds
}

// ServeChild confines this process, and then runs the code that the gate sends until the gate lets go of it.
func ServeChild(memory string) error {
	limit, err := strconv.ParseInt(memory, 10, 64)
	if err != nil {
		return err
	}
	go func() {
		_, _ = os.NewFile(lifelineFD, "lifeline").Read(make([]byte, 1)) // Nothing is ever written to it.
		os.Exit(0)
	}()
	if err := confine(limit); err != nil {
		return err
	}
	return (&child{in: gob.NewDecoder(os.Stdin), out: os.Stdout}).serve()
}

func confine(memory int64) error {
	runtime.GOMAXPROCS(1)
	debug.SetMemoryLimit(memory * 3 / 4)
	// The first timer makes the runtime open its poller, which it could not do later.
	time.Sleep(time.Microsecond)
	err := errors.Join(closeInherited(), limitMemory(memory))
	for _, resource := range []int{unix.RLIMIT_CORE, unix.RLIMIT_FSIZE, unix.RLIMIT_NOFILE} {
		err = errors.Join(err, unix.Setrlimit(resource, &unix.Rlimit{}))
	}
	return err
}

// closeInherited closes what the gate itself inherited. The runtime's own descriptors differ in being close-on-exec.
func closeInherited() error {
	dir, err := os.Open(descriptorDir)
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	for _, name := range names {
		fd, _ := strconv.Atoi(name)
		if flags, unknown := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > lifelineFD && unknown == nil && flags&unix.FD_CLOEXEC == 0 {
			err = errors.Join(err, unix.Close(fd))
		}
	}
	return err
}

func (c *child) serve() error {
	err := writeFrame(c.out, readyFrame, "")
	var kept *interpreter.Interpreter
	for err == nil {
		var r request
		if err := c.in.Decode(&r); err != nil {
			return err
		}
		if kept == nil || !r.Keep {
			kept = interpreter.New(c)
		}
		c.left = r.Bounds
		err = c.finish(kept.Run(r.Code, r.Bounds.Result))
	}
	return err
}

func (c *child) finish(result json.RawMessage, failed *interpreter.Failure) error {
	if failed == nil {
		return writeFrame(c.out, resultFrame, string(result))
	}
	text, err := json.Marshal(failed)
	return errors.Join(err, writeFrame(c.out, failureFrame, string(text)))
}

// Print sends its text at once, so that it outlasts a run that is killed.
func (c *child) Print(text string) {
	text = text[:min(len(text), c.left.Output+1)]
	c.left.Output -= len(text)
	if text != "" {
		_ = writeFrame(c.out, outputFrame, text) // If the gate has gone, the lifeline ends this process.
	}
}

func (c *child) Query(text string) (query.Statement, error) {
	var a answer
	err := writeFrame(c.out, queryFrame, text[:min(len(text), c.left.Query+1)])
	if err == nil {
		err = c.in.Decode(&a)
	}
	if a.Failed {
		err = errors.New("the query failed")
	}
	return a.Statement, err
}
