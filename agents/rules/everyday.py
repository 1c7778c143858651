"""Words that code and prompts are full of, though an option or a library may be called by one of them."""

from historian.protocols.text.terms import terms

_WORDS = """
    access account action active address agent alert api app apply argument array async attribute auth await
    base batch before black block body boolean box branch buffer build bull bundle button byte cache call
    callback capture card case catch chain chalk change channel chart check child class clean clear click
    client clone close code collection color column command comment commit compare component compose condition
    config connection console constant container content context control convert copy core count create cursor
    custom data database date day debug default define delete dependency description detail dict direct
    directory display document domain dump edit element else email empty enable end engine entity entry enum
    environment error event exception exist expect export express extension factory fail false feature fetch
    field file filter find fire fix flag float flow folder form format frame full function gem generate global
    got graph grid group handle hash head header help hook host html http icon id image import index info
    inline input insert instance integer interest interface item job join json key kind label layer layout
    length less level library limit line link list load local lock log loop main manager manual map mark match
    material memory menu merge message meta method mock mode model module moment motion name native nest
    network next node none note null number object offset open order output package page parameter parent
    parse pass patch path pattern pipe plain plugin point port position post print process project promise
    prompt property provider public pull push query queue range raw react read record reference relay remote
    render report request resolve resource response rest result return rich role root route row rule run save
    schema scope screen script search section select send server service session setting shared shell signal
    size socket solid sort source space split spring stack standard start state static status step store
    storage stream string struct style success sync system table tag target task template test text thread
    time title token tool tree true type unit update url user util valid value variable version view wait
    warning watch web window word work worker wrapper write validation verification summary plan overview
"""
EVERYDAY = frozenset(terms(_WORDS))
