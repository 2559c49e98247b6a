// Points in time as the user types them. They are meant in the zone in which the page shows times.
import { ZONE } from './format.js';

const TIME_OF_DAY = /^\d\d?:\d\d(:\d\d(\.\d+)?)?$/;
const HAS_A_DATE = /\d{4}[-/.年]|[-/., ]\d{4}/;
const HAS_A_ZONE = /:\d\d([.,]\d+)? ?(Z|[+-]\d)|\b(UTC|GMT)|[A-Za-z]\/[A-Z]/;

/** Names the browser's zone in a calendar time that has none, since the server would read it in its own. */
export function inBrowserZone(typed) {
  const text = typed.normalize('NFKC').trim();
  const now = new Date();
  const dated = TIME_OF_DAY.test(text) ? `${now.getFullYear()}-${now.getMonth() + 1}-${now.getDate()} ${text}` : text;
  const isCalendar = HAS_A_DATE.test(dated) && !/^-|^\d+(\.\d+)?$/.test(dated);
  return isCalendar && !HAS_A_ZONE.test(dated) ? `${dated} [${ZONE}]` : dated;
}
