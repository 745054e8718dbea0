package sqlstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

// slowToClose is a connection that has gone silent, and the connector of more such.
type slowToClose struct{ driver.Conn }

func (slowToClose) Connect(context.Context) (driver.Conn, error) { return slowToClose{}, nil }
func (slowToClose) Driver() driver.Driver                        { return nil }

func (slowToClose) Close() error {
	time.Sleep(time.Second)
	return nil
}

func TestTwoSilencesAtOnceLeaveNoClosedConnectionInThePool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := sql.OpenDB(slowToClose{})
		p, another := newPool(db, engine{}), newPool(db, engine{})
		connect := func() *sql.Conn {
			conn, err := db.Conn(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			return conn
		}
		conns := []*sql.Conn{connect(), connect(), connect(), connect()}
		err := errors.Join(conns[0].Close(), conns[1].Close())
		go p.closeIdle()
		synctest.Wait()
		another.closeIdle()
		err = errors.Join(err, conns[2].Close(), conns[3].Close())
		time.Sleep(time.Minute)

		next := connect()
		err = errors.Join(err, next.Raw(func(conn any) error {
			if conn == nil {
				return errors.New("the pool has given out a closed connection")
			}
			return nil
		}))
		if err := errors.Join(err, next.Close(), db.Close()); err != nil {
			t.Error(err)
		}
	})
}
