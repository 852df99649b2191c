package leaderboard;

import jakarta.annotation.PostConstruct;
import java.time.Clock;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Service;

/** Keeps the board in step with the ledger, and reads from MariaDB whenever it is not. */
@Service
class Leaderboard {
    private static final Logger LOG = LoggerFactory.getLogger(Leaderboard.class);
    private static final int BATCH = 1000;

    private final Ledger ledger;
    private final SqlRanking sqlRanking;
    private final Board board;
    private final Clock clock;

    /** The time of the latest change that we know of. A board without it must not answer. */
    private final AtomicLong latest = new AtomicLong();
    /** While this is false, requests leave Redis alone, so that none waits for a time-out. */
    private volatile boolean isBoardUp;
    /** The failure that was logged last, so that an outage does not log it every second. */
    private volatile String failure;

    Leaderboard(Ledger ledger, SqlRanking sqlRanking, Board board, Clock clock) {
        this.ledger = ledger;
        this.sqlRanking = sqlRanking;
        this.board = board;
        this.clock = clock;
    }

    /** A write counts once MariaDB has committed it. If feeding fails, catchUp repeats it. */
    void write(List<Ledger.Write> writes) {
        long time = ledger.apply(writes);
        try {
            if (isBoardUp) {
                feedBatch();
            }
        } catch (Board.Unavailable error) {
            markDown(error);
        } finally {
            latest.accumulateAndGet(time, Math::max);
        }
    }

    Page read(Query query) {
        try {
            if (isBoardUp) {
                return board.read(query, latest.get()).orElseGet(() -> sqlRanking.read(query));
            }
        } catch (Board.Unavailable error) {
            markDown(error);
        }
        return sqlRanking.read(query);
    }

    /** Gives the board whatever it lacks: nothing, a crashed writer's change, or the whole log. */
    @PostConstruct
    @Scheduled(fixedDelay = 1000)
    void catchUp() {
        long time = ledger.lastTime();
        try {
            while (feedBatch()) {
                LOG.debug("The board is still catching up");
            }
            latest.accumulateAndGet(time, Math::max);
            if (!isBoardUp) {
                LOG.info("The board is up to date, so Redis answers");
            }
            failure = null;
            isBoardUp = true;
        } catch (Board.Unavailable error) {
            markDown(error);
        }
    }

    /** Feeds the changes that follow the board's offset, and tells whether there may be more. */
    private boolean feedBatch() {
        long offset = board.offset();
        // The board is missing, or has a change that MariaDB lacks, as after a restored backup.
        if (offset != 0 && !ledger.hasChangeAt(offset)) {
            LOG.info("Rebuilding the board from MariaDB");
            isBoardUp = false;
            board.reset(offset);
            return true;
        }
        var changes = ledger.changesAfter(offset, BATCH);
        if (offset == 0 && changes.isEmpty()) {
            return false;
        }
        // A rebuilt board gets its arrows back if they start where the replay passes midnight.
        long midnight = Micros.of(clock.instant().truncatedTo(ChronoUnit.DAYS));
        var older = changes.stream().takeWhile(change -> change.time() < midnight).toList();
        boolean isPastMidnight = older.isEmpty();
        board.feed(offset, isPastMidnight ? changes : older, isPastMidnight);
        return !isPastMidnight || changes.size() == BATCH;
    }

    private void markDown(Board.Unavailable error) {
        isBoardUp = false;
        String cause = NestedExceptionUtils.getMostSpecificCause(error).toString();
        if (!cause.equals(failure)) {
            LOG.warn("The board is unavailable, so MariaDB answers: {}", cause);
        }
        failure = cause;
    }
}
