-- Each takes a lock, says "holding" in a notice, waits until that many processes sleep on it,
-- holds it for hold_ms more, and returns the milliseconds from taking it to releasing it.
CREATE FUNCTION hold_partition(partition integer, waiters integer, hold_ms integer,
	exclusive boolean DEFAULT true)
RETURNS double precision STRICT AS 'MODULE_PATHNAME', 'bd_test_hold_partition' LANGUAGE C;

CREATE FUNCTION hold_page(relation regclass, block integer, waiters integer, hold_ms integer,
	fork text DEFAULT 'main')
RETURNS double precision STRICT AS 'MODULE_PATHNAME', 'bd_test_hold_page' LANGUAGE C;

-- Pins a page and locks it, so that a test chooses the one page that a session touches.
CREATE FUNCTION touch_page(relation regclass, block integer, fork text DEFAULT 'main',
	exclusive boolean DEFAULT false)
RETURNS void STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'bd_test_touch_page' LANGUAGE C;
