// The script of a page that needs nothing but its list of texts.

import { startList } from "./list.js";

startList();
